package local

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A manager is one of Cluster API's controller managers.
type manager struct {
	name   string
	module string
	dir    string // of its main package and its manifests, in module
	gates  []string
}

var managers = []manager{
	{"core", capiModule, coreDir(), []string{"RuntimeSDK=true"}},
	{"control-plane", capiModule, "controlplane/kubeadm", nil},
	{"bootstrap", capiModule, "bootstrap/kubeadm", nil},
	{"dev-provider", capiTestModule, "infrastructure/docker", nil},
}

func (m manager) path() string { return managersPath(m.name) }

// installClusterAPI installs every CRD before it starts any manager, because they watch each other's kinds.
func (c *Cluster) installClusterAPI(ctx context.Context, modules map[string]module) error {
	webhookPorts := make([]port, len(managers))
	err := eachManager(ctx, func(ctx context.Context, i int, m manager) error {
		if err := c.reservePorts(&webhookPorts[i]); err != nil {
			return err
		}
		return c.applyManifests(ctx, m, filepath.Join(modules[m.module].Dir, m.dir), webhookPorts[i])
	})
	if err != nil || c.options.APIServerOnly {
		return err
	}
	if err := c.startGarbageCollector(); err != nil {
		return err
	}
	if err := c.startPublisher(ctx); err != nil {
		return err
	}
	err = eachManager(ctx, func(ctx context.Context, i int, m manager) error { return c.startManager(ctx, m, webhookPorts[i]) })
	if err != nil {
		return err
	}
	return c.syncAdmission(ctx)
}

func eachManager(ctx context.Context, f func(context.Context, int, manager) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i, m := range managers {
		group.Go(func() error { return f(ctx, i, m) })
	}
	return group.Wait()
}

// applyManifests applies the CRDs and webhook configurations of the manager in dir, and writes its kubeconfig.
func (c *Cluster) applyManifests(ctx context.Context, m manager, dir string, webhooks port) error {
	rendered, _, err := c.Kubectl(ctx, "", "kustomize", filepath.Join(dir, "config", "default"))
	if err != nil {
		return err
	}
	objects, err := decode([]byte(rendered))
	if err != nil {
		return fmt.Errorf("reading the manifests of %s: %w", dir, err)
	}
	if err := c.writeManagerKubeconfig(m, ofKind(objects, "ServiceAccount")); err != nil {
		return err
	}
	crds, configurations := ofKind(objects, crdKind), ofKind(objects, mutatingKind, validatingKind)
	if !c.options.EveryVersion {
		if err := dropUnusedVersions(crds); err != nil {
			return err
		}
	}
	if c.options.APIServerOnly {
		for _, crd := range crds {
			unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
		}
		return c.installCRDs(ctx, crds)
	}
	c.redirect(objects, webhooks.https())
	if err := c.installCRDs(ctx, crds); err != nil {
		return err
	}
	return c.apply(ctx, configurations...)
}

// writeManagerKubeconfig gives a manager the name that webhooks know it by, and an administrator's rights.
func (c *Cluster) writeManagerKubeconfig(m manager, accounts []*unstructured.Unstructured) error {
	if len(accounts) != 1 {
		return fmt.Errorf("the manifests of %s have %d ServiceAccounts, not one", m.name, len(accounts))
	}
	_, err := c.writeKubeconfig(m.name, &clientcmdapi.AuthInfo{
		Token:             c.credentials.adminToken,
		Impersonate:       serviceaccount.MakeUsername(accounts[0].GetNamespace(), accounts[0].GetName()),
		ImpersonateGroups: []string{user.SystemPrivilegedGroup},
	})
	return err
}

func (c *Cluster) startManager(ctx context.Context, m manager, webhooks port) error {
	var health port
	if err := c.reservePorts(&health); err != nil {
		return err
	}
	gates := append([]string{"ClusterTopology=true"}, m.gates...)
	// The default concurrency, 50 or more for each controller of Clusters and Machines, is ample.
	p, err := c.launch(server{
		name: m.name,
		path: m.path(),
		args: []string{
			"--kubeconfig=" + c.kubeconfigPath(m.name),
			"--webhook-port=" + webhooks.String(),
			"--webhook-cert-dir=" + c.statePath(),
			"--health-addr=" + health.address(),
			"--diagnostics-address=0",
			"--feature-gates=" + strings.Join(gates, ","),
			"--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields",
			// With a cache that lags, a controller can leave a stale observedGeneration, which only a resync mends.
			"--sync-period=2m",
			"--kube-api-qps=1000",
			"--kube-api-burst=2000",
			"--clustercache-client-qps=500",
			"--clustercache-client-burst=1000",
			"--v=0",
		},
		// The Dev provider serves workload clusters at POD_IP, and must never find a real container engine.
		env: []string{fewerCollections, "POD_IP=" + loopback, "DOCKER_HOST=unix://" + c.statePath("no-docker")},
	})
	if err != nil {
		return err
	}
	if m.name == managers[0].name {
		c.core = runningManager{p, webhooks}
	}
	return c.waitReady(ctx, p, health.http()+"/readyz")
}

type runningManager struct {
	process  *process
	webhooks port
}

// RestartCore restarts Cluster API's core manager, and waits until it has discovered every registered extension.
// That is the step at which it exits if one does not answer.
func (c *Cluster) RestartCore(ctx context.Context) error {
	c.core.process.kill()
	if err := c.startManager(ctx, managers[0], c.core.webhooks); err != nil {
		return err
	}
	return c.wait(ctx, "the core manager's registry of extensions", func(context.Context) error {
		if !strings.Contains(c.core.process.output(), "The extension registry is warmed up") {
			return fmt.Errorf("%s does not tell of that", c.core.process.log)
		}
		return nil
	})
}
