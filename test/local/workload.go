package local

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed controlplane.yaml
var controlPlaneCRDs []byte

// A Workload is a real workload cluster: an API server, the scheduler and the controller manager. Only its kubelets are stand-ins.
type Workload struct {
	// Client is its administrator's, and Kubeconfig the path of their kubeconfig.
	Client     client.WithWatch
	Kubeconfig string

	kubelets  *kubelets
	processes []*process
}

// StartWorkload starts the workload cluster of a Cluster that is yet to be created, from the ClusterClass in hack/workload.
// It runs until it or the management cluster is stopped.
func (c *Cluster) StartWorkload(ctx context.Context, cluster client.ObjectKey) (*Workload, error) {
	if err := c.installControlPlaneCRDs(ctx); err != nil {
		return nil, err
	}
	var secure port
	if err := c.reservePorts(&secure); err != nil {
		return nil, err
	}
	name := cluster.Namespace + "-" + cluster.Name
	w := &Workload{Kubeconfig: c.kubeconfigPath(name)}
	if err := c.writeKubeconfigFor(secure.https(), name, &clientcmdapi.AuthInfo{Token: c.credentials.adminToken}); err != nil {
		return nil, err
	}
	if err := c.launchWorkload(ctx, w, name, secure); err != nil {
		return nil, err
	}
	config := rest.CopyConfig(c.Config)
	config.Host = secure.https()
	var err error
	if w.Client, err = client.NewWithWatch(config, client.Options{Scheme: c.Client.Scheme()}); err != nil {
		return nil, err
	}
	if w.kubelets, err = c.startKubelets(ctx, cluster, config, w.Client); err != nil {
		return nil, err
	}
	return w, c.WriteWorkloadSecrets(ctx, cluster, w.Kubeconfig)
}

func (c *Cluster) installControlPlaneCRDs(ctx context.Context) error {
	crds, err := decode(controlPlaneCRDs)
	if err != nil {
		return err
	}
	c.crdMu.Lock()
	defer c.crdMu.Unlock()
	return c.installCRDs(ctx, crds)
}

func (c *Cluster) launchWorkload(ctx context.Context, w *Workload, name string, secure port) error {
	// Pods leave a dead Node after seconds, and not after five minutes.
	apiServer := append(c.apiServerArgs(secure), "--etcd-prefix=/"+name, "--default-unreachable-toleration-seconds=2")
	common := []string{"--kubeconfig=" + w.Kubeconfig, "--secure-port=0", "--leader-elect=false"}
	for _, s := range []server{
		{name: "kube-apiserver", args: apiServer},
		{name: "kube-scheduler", args: common},
		{name: "kube-controller-manager", args: append(slices.Clip(common), "--node-monitor-grace-period=25s", "--node-monitor-period=2s", "--kube-api-qps=500", "--kube-api-burst=1000")},
	} {
		var err error
		if s.path, err = Tool(ctx, c.options.Log, s.name); err != nil {
			return err
		}
		s.name, s.env = name+"-"+s.name, []string{fewerCollections}
		p, err := c.launch(s)
		if err != nil {
			return err
		}
		w.processes = append(w.processes, p)
		if err := c.waitReady(ctx, w.processes[0], secure.https()+"/readyz"); err != nil {
			return err
		}
	}
	return nil
}

// WriteWorkloadSecrets writes the Secrets that a control plane's provider would, for the workload cluster of a kubeconfig file.
func (c *Cluster) WriteWorkloadSecrets(ctx context.Context, cluster client.ObjectKey, path string) error {
	kubeconfig, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	key, err := os.ReadFile(c.statePath(keyFile))
	if err != nil {
		return err
	}
	create := func(purpose secret.Purpose, data map[string][]byte) error {
		return c.Client.Create(ctx, &corev1.Secret{Type: clusterv1.ClusterSecretType, Data: data, ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: secret.Name(cluster.Name, purpose), Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
		}})
	}
	return errors.Join(
		create(secret.Kubeconfig, map[string][]byte{secret.KubeconfigDataName: kubeconfig}),
		create(secret.ClusterCA, map[string][]byte{secret.TLSCrtDataName: c.credentials.caBundle, secret.TLSKeyDataName: key}),
	)
}

// Hold keeps the Pods that match from becoming ready, until it is called again. With nil it holds none.
func (w *Workload) Hold(match func(*corev1.Pod) bool) { w.kubelets.held.Store(&match) }

// Stop ends the workload cluster's processes.
func (w *Workload) Stop() {
	w.kubelets.stop()
	for _, p := range slices.Backward(w.processes) {
		p.kill()
	}
}
