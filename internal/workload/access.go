package workload

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/marks"
)

// Connect returns a client of one Cluster's workload cluster. Its errors hold no credential.
type Connect func(ctx context.Context, cluster client.ObjectKey) (client.Client, error)

// Unseen says why a look has failed. It is an error, and empty after a look that has worked.
type Unseen string

const (
	// NoAccess is for a Cluster whose workload cluster faultline has been told not to read.
	NoAccess Unseen = "NoAccess"
	// NotConnected lasts until there is a connection.
	NotConnected Unseen = "NotConnected"
	// Forbidden says that the workload cluster has refused the credentials, or a request.
	Forbidden Unseen = "Forbidden"
	// RequestFailed is any other failure.
	RequestFailed Unseen = "RequestFailed"
)

func (u Unseen) Error() string { return "the workload cluster cannot be seen: " + string(u) }

// WhyUnseen returns the code of an error, or "" for none.
func WhyUnseen(err error) Unseen {
	var unseen Unseen
	switch {
	case err == nil || errors.As(err, &unseen):
		return unseen
	case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
		return Forbidden
	}
	return RequestFailed
}

// NeedsConnection reports whether a Cluster has a question or a Shift under way. The first look finds no
// connection and stores that it has not, and that write is what makes one.
func NeedsConnection(object *clusterv1.Cluster) bool {
	progress := ProgressOf(object)
	return metav1.HasAnnotation(object.ObjectMeta, marks.Workloads) || progress != nil && progress.Done == ""
}

// UserAgent names faultline in a workload cluster's audit log.
const UserAgent = "faultline"

// Secrets reads the Clusters' kubeconfig Secrets, and refuses one that is not safe to use.
type Secrets struct{ client.Reader }

// Get fails with an error that quotes nothing of the Secret.
func (s Secrets) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if err := s.Reader.Get(ctx, key, into, options...); err != nil {
		return err
	}
	_, err := restConfig(into.(*corev1.Secret).Data[secret.KubeconfigDataName])
	return err
}

var errBadKubeconfig = errors.New("the kubeconfig is not valid, names a file or a program, or has a password in its address")

// restConfig drops the library's errors, since those can quote a credential. Whoever may write the Secret
// could have faultline run a program or send them a file of its own, so the kubeconfig must name neither.
func restConfig(data []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, errBadKubeconfig
	}
	for _, user := range file.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return nil, errBadKubeconfig
		}
	}
	for _, cluster := range file.Clusters {
		if strings.Contains(cluster.Server, "@") {
			return nil, errBadKubeconfig
		}
	}
	if slices.ContainsFunc(clientcmd.GetConfigFileReferences(file), func(path *string) bool { return *path != "" }) {
		return nil, errBadKubeconfig
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, errBadKubeconfig
	}
	return config, nil
}

// Direct connects anew on each call, with the kubeconfig that management may read.
func Direct(management client.Reader) Connect {
	return func(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
		s, err := secret.Get(ctx, management, cluster, secret.Kubeconfig)
		if err != nil {
			return nil, NoAccess
		}
		config, err := restConfig(s.Data[secret.KubeconfigDataName])
		if err != nil {
			return nil, NotConnected
		}
		config.UserAgent, config.Timeout, config.QPS, config.WarningHandler = UserAgent, 10*time.Second, -1, rest.NoWarnings{}
		return client.New(config, client.Options{})
	}
}
