package local

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	devv1 "sigs.k8s.io/cluster-api/test/infrastructure/docker/api/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// connect fills in Config, Kubeconfig and Client.
func (c *Cluster) connect(url string) error {
	// Without a logger controller-runtime prints a stack trace. One set earlier wins.
	ctrllog.SetLogger(logr.Discard())

	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1.AddToScheme, runtimev1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme, devv1.AddToScheme)
	err := builder.AddToScheme(scheme)
	if err != nil {
		return err
	}
	c.Config = &rest.Config{
		Host:            url,
		BearerToken:     c.credentials.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.credentials.caBundle},
		QPS:             -1,
		WrapTransport:   func(next http.RoundTripper) http.RoundTripper { return failFast{c, next} },
	}
	if c.Kubeconfig, err = c.writeKubeconfig("admin", &clientcmdapi.AuthInfo{Token: c.credentials.adminToken}); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	return err
}

// failFast turns a dead process into an error on the next request, where a test
// would otherwise wait out its timeout for something that cannot happen.
type failFast struct {
	cluster *Cluster
	next    http.RoundTripper
}

func (f failFast) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := context.Cause(f.cluster.alive); err != nil {
		return nil, err
	}
	return f.next.RoundTrip(request)
}

// WorkloadKubeconfig waits for the kubeconfig of a workload cluster and returns it.
func (c *Cluster) WorkloadKubeconfig(ctx context.Context, cluster client.ObjectKey) ([]byte, error) {
	var kubeconfig []byte
	err := c.wait(ctx, fmt.Sprintf("the kubeconfig of Cluster %s", cluster), func(ctx context.Context) error {
		s, err := secret.Get(ctx, c.Client, cluster, secret.Kubeconfig)
		if err == nil {
			kubeconfig = s.Data[secret.KubeconfigDataName]
		}
		return err
	})
	return kubeconfig, err
}
