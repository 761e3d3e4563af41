package local

import (
	"context"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// fewerCollections trades memory for processor time, which the tests are shorter of.
const fewerCollections = "GOGC=300"

// startAPIServer starts etcd and kube-apiserver. envtest would do that too, but
// its processes outlive a parent that is killed, and it does not notice them die.
func (c *Cluster) startAPIServer(ctx context.Context) error {
	var err error
	if c.etcdURL, err = c.startEtcd(ctx); err != nil {
		return err
	}
	var secure port
	if err := c.reservePorts(&secure); err != nil {
		return err
	}
	if err := c.connect(secure.https()); err != nil {
		return err
	}
	c.apiServer = server{name: "kube-apiserver", path: c.programs.apiServer, args: c.apiServerArgs(secure)}
	if !c.options.APIServerOnly { // a fleet's objects alone take more than this limit
		c.apiServer.env = []string{fewerCollections, "GOMEMLIMIT=3GiB"}
	}
	return c.launchAPIServer(ctx)
}

func (c *Cluster) apiServerArgs(secure port) []string {
	return []string{
		"--etcd-servers=" + c.etcdURL,
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + secure.String(),
		"--tls-cert-file=" + c.statePath(certFile),
		"--tls-private-key-file=" + c.statePath(keyFile),
		"--token-auth-file=" + c.statePath(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + secure.https(),
		"--service-account-key-file=" + c.statePath(signingKeyFile),
		"--service-account-signing-key-file=" + c.statePath(signingKeyFile),
		"--service-cluster-ip-range=10.0.0.0/24",
		"--endpoint-reconciler-type=none",            // Endpoints may not hold a loopback address
		"--disable-admission-plugins=ServiceAccount", // nothing creates the default accounts
		"--enable-priority-and-fairness=false",
		"--profiling=false",
		// With it, and an etcd as old as conda-forge's, a watch without a resource version times out.
		"--feature-gates=WatchList=false",
	}
}

func (c *Cluster) startEtcd(ctx context.Context) (url string, err error) {
	var clients, peers port
	if err := c.reservePorts(&clients, &peers); err != nil {
		return "", err
	}
	args := []string{
		"--data-dir=" + c.statePath("etcd"),
		"--listen-client-urls=" + clients.http(),
		"--advertise-client-urls=" + clients.http(),
		"--listen-peer-urls=" + peers.http(),
		"--initial-advertise-peer-urls=" + peers.http(),
		"--initial-cluster=default=" + peers.http(),
	}
	// Releases differ in where they print their help, and in its exit status.
	const noSync = "--unsafe-no-fsync"
	if stdout, stderr, _ := run(command(ctx, c.programs.etcd, "--help")); strings.Contains(stdout+stderr, noSync) {
		args = append(args, noSync)
	}
	p, err := c.launch(server{name: "etcd", path: c.programs.etcd, args: args, env: []string{fewerCollections}})
	if err != nil {
		return "", err
	}
	return clients.http(), c.waitReady(ctx, p, clients.http()+"/health")
}

func (c *Cluster) launchAPIServer(ctx context.Context) error {
	p, err := c.launch(c.apiServer)
	if err != nil {
		return err
	}
	c.apiServerProcess = p
	return c.waitReady(ctx, p, c.Config.Host+"/readyz")
}

// RestartAPIServer kills kube-apiserver and starts it again, on the same port
// and the same etcd. It returns when faultline, if it was running, is ready too.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.apiServerMu.Lock()
	defer c.apiServerMu.Unlock()
	c.restarted.Store(true)
	c.apiServerProcess.kill()
	if err := c.launchAPIServer(ctx); err != nil {
		return err
	}
	crds := &apiextensionsv1.CustomResourceDefinitionList{}
	if err := c.wait(ctx, "the CRDs", func(ctx context.Context) error { return c.Client.List(ctx, crds) }); err != nil {
		return err
	}
	if err := c.waitPublished(ctx, crds.Items); err != nil || c.Faultline == nil {
		return err
	}
	return c.Faultline.waitReady(ctx)
}

// startGarbageCollector should follow the CRDs: it looks for new kinds only twice a minute.
func (c *Cluster) startGarbageCollector() error {
	if c.programs.controllerManager == "" {
		return nil
	}
	_, err := c.launch(server{name: "kube-controller-manager", path: c.programs.controllerManager, env: []string{fewerCollections}, args: []string{
		"--kubeconfig=" + c.Kubeconfig,
		"--controllers=garbagecollector,namespace",
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}})
	c.GarbageCollector = err == nil
	return err
}
