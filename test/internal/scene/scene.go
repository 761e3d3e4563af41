// Package scene gives a test one namespace of a local management cluster, and a user's means to act in it.
package scene

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/local"
)

const timeout = 4 * time.Minute

// polls grow further apart, since each takes processor time from the work that it waits for.
var polls = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 1.5, Cap: 2 * time.Second, Steps: math.MaxInt}

// Main runs a package's tests against one management cluster.
func Main(m *testing.M, management **local.Cluster, o local.Options) int {
	o.Log = os.Stderr
	c, err := local.Start(context.Background(), o)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*management = c
	code := m.Run()
	if code != 0 {
		c.KeepLogs()
		fmt.Fprintln(os.Stderr, "The logs are in", c.Dir)
	}
	if err := c.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// Mode is a way to write a manifest.
type Mode string

// The modes are kubectl's arguments.
const (
	ClientSide Mode = "apply"
	ServerSide Mode = "apply --server-side"
)

// EachMode runs a test in parallel with client-side and with server-side apply.
func EachMode(t *testing.T, management *local.Cluster, test func(*testing.T, *Scene)) {
	t.Helper()
	for name, mode := range map[string]Mode{"client-side": ClientSide, "server-side": ServerSide} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := New(t, management)
			s.Mode = mode
			test(t, s)
		})
	}
}

// Scene is a namespace with one Cluster under watch.
type Scene struct {
	*local.Cluster
	Namespace string
	// Name is the name of the Cluster that the scene's methods look at.
	Name  string
	Mode  Mode
	t     *testing.T
	files *files
}

// New makes a namespace. Its Clusters are paused when the test ends, which costs less than deleting them.
func New(t *testing.T, management *local.Cluster) *Scene {
	t.Helper()
	return In(t, management, "test-"+strings.ToLower(rand.Text()[:8]))
}

// In is New with a chosen name for the namespace.
func In(t *testing.T, management *local.Cluster, namespace string) *Scene {
	t.Helper()
	s := &Scene{Cluster: management, Namespace: namespace, Name: "c", Mode: ClientSide, t: t, files: &files{objects: map[string]unstructured.Unstructured{}}}
	require.NoError(t, s.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("namespace:", s.Namespace)
		}
		ctx, clusters := context.WithoutCancel(t.Context()), &clusterv1.ClusterList{}
		require.NoError(t, s.Client.List(ctx, clusters, client.InNamespace(s.Namespace)))
		for _, cluster := range clusters.Items {
			pause := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`))
			require.NoError(t, client.IgnoreNotFound(s.Client.Patch(ctx, &cluster, pause)))
		}
	})
	return s
}

// For returns the scene for a subtest.
func (s *Scene) For(t *testing.T) *Scene {
	sub := *s
	sub.t = t
	return &sub
}

// Of returns the scene with another Cluster under watch.
func (s *Scene) Of(name string) *Scene {
	other := *s
	other.Name = name
	return &other
}

// Key is the watched Cluster's.
func (s *Scene) Key() client.ObjectKey { return client.ObjectKey{Namespace: s.Namespace, Name: s.Name} }

// Try runs kubectl in the namespace.
func (s *Scene) Try(stdin string, args ...string) (stdout, stderr string, err error) {
	return s.Kubectl(s.t.Context(), stdin, append([]string{"--namespace", s.Namespace}, args...)...)
}

// Run runs kubectl, which must succeed, and returns its output.
func (s *Scene) Run(args ...string) string {
	s.t.Helper()
	stdout, _, err := s.Try("", args...)
	require.NoError(s.t, err)
	return stdout
}

// CLI runs a command of faultline's in the namespace, which must succeed, and returns its output.
func (s *Scene) CLI(args ...string) string {
	s.t.Helper()
	stdout, _, err := s.Command(s.t.Context(), "", append(slices.Clip(args), "-n", s.Namespace)...)
	require.NoError(s.t, err)
	return stdout
}

// CLIFails runs a command that must fail, and returns its message.
func (s *Scene) CLIFails(args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.Command(s.t.Context(), "", append(slices.Clip(args), "-n", s.Namespace)...)
	require.Error(s.t, err)
	require.Empty(s.t, stdout)
	return stderr
}

func (s *Scene) write(manifest string) (stderr string, err error) {
	// On a busy machine a patch can lose to the Cluster's status updates until the API server gives up.
	timedOut := func(err error) bool { return strings.Contains(err.Error(), "Error from server (Timeout)") }
	err = retry.OnError(retry.DefaultRetry, timedOut, func() (err error) {
		_, stderr, err = s.Try(manifest, append(strings.Fields(string(s.Mode)), "-f", "-")...)
		return err
	})
	return stderr, err
}

// Apply writes a manifest and returns the warnings.
func (s *Scene) Apply(manifest string) string {
	s.t.Helper()
	warnings, err := s.write(manifest)
	require.NoError(s.t, err)
	s.remember(manifest)
	return warnings
}

// Refused writes a manifest that must be refused, and returns the message.
func (s *Scene) Refused(manifest string) string {
	s.t.Helper()
	message, err := s.write(manifest)
	require.Error(s.t, err, "the manifest was accepted")
	return message
}

// Until waits for check to return nil.
func (s *Scene) Until(what string, check func(context.Context) error) {
	s.t.Helper()
	var last error
	ctx, cancel := context.WithTimeout(s.t.Context(), timeout)
	defer cancel()
	err := polls.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
		last = check(s.t.Context())
		return last == nil, nil
	})
	require.NoError(s.t, err, "waiting for %s: %v", what, last)
}
