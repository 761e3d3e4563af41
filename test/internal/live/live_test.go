package live_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
)

func TestAChangeIsUnsettledBeforeAnyStatusShowsIt(t *testing.T) {
	require.NoError(t, atRest().Settled())
	for name, change := range map[string]func(*clusterv1.MachineDeploymentSpec){
		"bootstrap":      func(s *clusterv1.MachineDeploymentSpec) { s.Template.Spec.Bootstrap.ConfigRef.Name = "new" },
		"infrastructure": func(s *clusterv1.MachineDeploymentSpec) { s.Template.Spec.InfrastructureRef.Name = "new" },
		"version":        func(s *clusterv1.MachineDeploymentSpec) { s.Template.Spec.Version = "v1.34.1" },
		"domain":         func(s *clusterv1.MachineDeploymentSpec) { s.Template.Spec.FailureDomain = "b" },
		"rollout.after": func(s *clusterv1.MachineDeploymentSpec) {
			s.Rollout.After = metav1.NewTime(time.Now().Add(-time.Minute))
		},
	} {
		t.Run(name, func(t *testing.T) {
			state := atRest()
			md := state.Deployments["md"]
			change(&md.Spec)
			state.Deployments["md"] = md
			assert.EqualError(t, state.Settled(), "the Machine one of md is outdated")
		})
	}
}

// atRest is a Cluster with one worker, and a control plane that has no Machines.
func atRest() *live.State {
	holds := func(kind string) []metav1.Condition {
		return []metav1.Condition{{Type: kind, Status: metav1.ConditionTrue}}
	}
	one := new(int32(1))
	set := &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: "set", CreationTimestamp: metav1.NewTime(time.Now().Add(-time.Hour))}}
	state := &live.State{
		Deployments: map[string]clusterv1.MachineDeployment{"md": {
			Spec:   clusterv1.MachineDeploymentSpec{Replicas: one},
			Status: clusterv1.MachineDeploymentStatus{UpToDateReplicas: one, AvailableReplicas: one},
		}},
		Sets: map[string][]*clusterv1.MachineSet{"md": {set}},
		Machines: map[string][]clusterv1.Machine{"md": {{
			ObjectMeta: metav1.ObjectMeta{Name: "one", Labels: map[string]string{clusterv1.MachineSetNameLabel: set.Name}},
			Status:     clusterv1.MachineStatus{Conditions: holds(clusterv1.MachineUpToDateCondition)},
		}}},
	}
	state.ControlPlane.Name = "cp"
	state.Cluster.Spec.Topology.Workers.MachineDeployments = []clusterv1.MachineDeploymentTopology{{Name: "md"}}
	state.Cluster.Status.Conditions = holds(clusterv1.ClusterTopologyReconciledCondition)
	return state
}
