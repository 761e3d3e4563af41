package scene

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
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

// Kill makes the Nodes in a domain stop answering, and waits until Cluster API sees that.
func (s *Scene) Kill(domain string) {
	s.t.Helper()
	s.setNodes("fail-zone", domain, false)
}

// Revive undoes Kill.
func (s *Scene) Revive(domain string) {
	s.t.Helper()
	s.setNodes("recover-zone", domain, true)
}

func (s *Scene) setNodes(target, domain string, available bool) {
	s.t.Helper()
	joined := sets.New[string]()
	for _, m := range slices.Concat(slices.Collect(maps.Values(s.State().Machines))...) {
		if m.Spec.FailureDomain == domain && m.Status.NodeRef.IsDefined() {
			joined.Insert(m.Name)
		}
	}
	out, err := s.Type(s.t.Context(), fmt.Sprintf("NAMESPACE=%s CLUSTER=%s make %s ZONE=%s", s.Namespace, s.Name, target, domain))
	require.NoError(s.t, err, out)
	s.Await("the Machines to follow their Nodes", func(state *live.State) error {
		for _, m := range slices.Concat(slices.Collect(maps.Values(state.Machines))...) {
			if joined.Has(m.Name) && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition) != available {
				return fmt.Errorf("%s has the conditions %v", m.Name, m.Status.Conditions)
			}
		}
		return nil
	})
}

// HealthCheck is a pool's or an entry's field, with this timeout on a Node that does not answer.
func HealthCheck(timeout time.Duration) string {
	return fmt.Sprintf("healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: %.0f}]}}", timeout.Seconds())
}

// AwaitWholeEtcd waits until the control plane has three available members, and none in a domain.
func (s *Scene) AwaitWholeEtcd(without string) {
	s.t.Helper()
	s.Await("three live members outside "+without, func(state *live.State) error {
		members := slices.DeleteFunc(slices.Clone(state.Machines[live.ControlPlane]), func(m clusterv1.Machine) bool {
			return m.Spec.FailureDomain == without || !meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition)
		})
		if len(members) != 3 || len(state.Machines[live.ControlPlane]) != 3 || !meta.IsStatusConditionTrue(state.ControlPlane.Status.Conditions, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition) {
			return fmt.Errorf("%d are available in %s", len(members), state.Layout()[live.ControlPlane])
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
