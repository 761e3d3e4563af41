package scene

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/local"
)

// Keep watches every change to the watched Cluster's Machines until the test ends, and fails it if
// fewer than n of these pools or groups are ever left. Workers count only while they are available.
func (s *Scene) Keep(n int, groups ...string) {
	s.t.Helper()
	options := []client.ListOption{client.InNamespace(s.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Name}}
	list, counted := &clusterv1.MachineList{}, sets.New[string]()
	require.NoError(s.t, s.Client.List(s.t.Context(), list, options...))
	see := func(m *clusterv1.Machine, gone bool) {
		available := live.Group(m) == live.ControlPlane || meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition)
		if counted.Delete(m.Name); !gone && available && m.DeletionTimestamp.IsZero() && slices.Contains(groups, live.Pool(m)) {
			counted.Insert(m.Name)
		}
	}
	for i := range list.Items {
		see(&list.Items[i], false)
	}
	changes, err := s.Client.Watch(s.t.Context(), list, append(options, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})...)
	require.NoError(s.t, err)
	fewest, endedEarly, done := len(counted), false, make(chan struct{})
	go func() {
		defer close(done)
		for change := range changes.ResultChan() {
			if m, ok := change.Object.(*clusterv1.Machine); ok {
				see(m, change.Type == watch.Deleted)
				fewest = min(fewest, len(counted))
			}
		}
		endedEarly = s.t.Context().Err() == nil
	}()
	s.t.Cleanup(func() {
		changes.Stop()
		<-done
		assert.False(s.t, endedEarly, "the watch on the Machines ended early")
		assert.GreaterOrEqual(s.t, fewest, n, "the fewest Machines of %v", groups)
	})
}

// Autoscaler has the stand-in for the cluster autoscaler scale a pool to a demand, until the test ends.
func (s *Scene) Autoscaler(pool string, demand int32) *local.Autoscaler {
	return s.Autoscale(s.t.Context(), demand, client.InNamespace(s.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Name, live.PoolLabel: pool})
}

// Hold keeps an entry's MachineDeployment from making Machines, so that a move stops half way.
func (s *Scene) Hold(entry string) (release func()) {
	s.t.Helper()
	return s.Pause("machinedeployment/" + s.State().Deployments[entry].Name)
}

// Pause pauses an object, and waits until Cluster API has seen that.
func (s *Scene) Pause(object string) (release func()) {
	s.t.Helper()
	s.Run("annotate", object, clusterv1.PausedAnnotation+"=")
	s.Run("wait", "--for=condition=Paused", fmt.Sprint("--timeout=", timeout), object)
	return func() { s.Run("annotate", object, clusterv1.PausedAnnotation+"-") }
}

// Workload returns a client of the watched Cluster's own API server.
func (s *Scene) Workload() client.Client {
	s.t.Helper()
	kubeconfig, err := s.WorkloadKubeconfig(s.t.Context(), s.Key())
	require.NoError(s.t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(s.t, err)
	workload, err := client.New(config, client.Options{})
	require.NoError(s.t, err)
	return workload
}

// Kill makes the Nodes in a domain look as they do when their machines have died, and waits until Cluster API sees that.
func (s *Scene) Kill(domain string) {
	s.t.Helper()
	workload := s.Workload()
	dead := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"taints": [{"key": %q, "effect": "NoExecute"}]},
		"status": {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, corev1.TaintNodeUnreachable))
	inDomain := func(state *live.State) []clusterv1.Machine {
		return slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(state.Machines))...), func(m clusterv1.Machine) bool { return m.Spec.FailureDomain != domain })
	}
	killed := sets.New[string]()
	for _, m := range inDomain(s.State()) {
		if !m.Status.NodeRef.IsDefined() {
			continue
		}
		require.NoError(s.t, workload.Patch(s.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Status.NodeRef.Name}}, dead))
		killed.Insert(m.Name)
	}
	s.Await("the Machines to be seen dead", func(state *live.State) error {
		for _, m := range inDomain(state) {
			if killed.Has(m.Name) && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition) {
				return fmt.Errorf("%s is available", m.Name)
			}
		}
		return nil
	})
}

// Status waits until faultline's status of the watched Cluster holds text, and returns it.
func (s *Scene) Status(text string) (status string) {
	s.t.Helper()
	s.Until("the status to say "+text, func(context.Context) error {
		if status = s.CLI("status", s.Name); !strings.Contains(status, text) {
			return errors.New(status)
		}
		return nil
	})
	return status
}
