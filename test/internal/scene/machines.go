package scene

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/local"
)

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
	s.setNodes(domain, false, fmt.Sprintf(`{"spec": {"taints": [{"key": %q, "effect": "NoExecute"}]},
		"status": {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`, corev1.TaintNodeUnreachable))
}

// Revive undoes Kill.
func (s *Scene) Revive(domain string) {
	s.t.Helper()
	s.setNodes(domain, true, `{"spec": {"taints": null}, "status": {"conditions": [{"type": "Ready", "status": "True"}, {"type": "MemoryPressure", "status": "False"},
		{"type": "DiskPressure", "status": "False"}, {"type": "PIDPressure", "status": "False"}]}}`)
}

func (s *Scene) setNodes(domain string, available bool, patch string) {
	s.t.Helper()
	workload := s.Workload()
	inDomain := func(state *live.State) []clusterv1.Machine {
		return slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(state.Machines))...), func(m clusterv1.Machine) bool { return m.Spec.FailureDomain != domain })
	}
	patched := sets.New[string]()
	for _, m := range inDomain(s.State()) {
		if !m.Status.NodeRef.IsDefined() {
			continue
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: m.Status.NodeRef.Name}}
		text := patch
		if live.Group(&m) == live.ControlPlane { // a member that lacks kubeadm's taint is not ready
			text = strings.Replace(patch, `"taints": null`, `"taints": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]`, 1)
		}
		require.NoError(s.t, workload.Patch(s.t.Context(), node, client.RawPatch(types.MergePatchType, []byte(text))))
		patched.Insert(m.Name)
	}
	s.Await("the Machines to follow their Nodes", func(state *live.State) error {
		for _, m := range inDomain(state) {
			if patched.Has(m.Name) && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition) != available {
				return fmt.Errorf("%s has the conditions %v", m.Name, m.Status.Conditions)
			}
		}
		return nil
	})
}

// Condition has kubectl wait for a condition of the watched Cluster, such as PlacementSettled=false.
func (s *Scene) Condition(want string) {
	s.t.Helper()
	s.Run("wait", "--for=condition="+want, fmt.Sprint("--timeout=", timeout), "cluster/"+s.Name)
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
