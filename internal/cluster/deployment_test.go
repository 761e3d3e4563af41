package cluster_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
)

func TestAMachineHasNeverJoinedOnlyIfClusterAPIHasLooked(t *testing.T) {
	const looked, down = clusterv1.MachineNodeInspectionFailedReason, clusterv1.MachineNodeConnectionDownReason
	for name, test := range map[string]struct {
		providerID, reason string
		connected          bool
		want               engine.MachineState
	}{
		"it has no instance yet":                  {"", "", false, engine.Starting},
		"it has no Node":                          {"vm", looked, true, engine.Starting},
		"it has just been restored":               {"vm", "", true, engine.Unknown},
		"the workload cluster cannot be reached":  {"vm", down, true, engine.Unknown},
		"the restored Cluster is not initialized": {"vm", looked, false, engine.Unknown},
		"its Node has just been found":            {"vm", clusterv1.MachineNodeNotHealthyReason, true, engine.Unready},
	} {
		m, live := &clusterv1.Machine{Spec: clusterv1.MachineSpec{ProviderID: test.providerID}}, cluster.Live{}
		if test.reason != "" {
			m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineNodeHealthyCondition, Reason: test.reason}}
		}
		if test.connected {
			live.Connected = &time.Time{}
		}
		assert.Equal(t, test.want, live.MachineState(m), name)
	}
}

func TestADeploymentIsObservedOnceEitherFieldSaysSo(t *testing.T) {
	for _, test := range []struct {
		status, condition int64
		want              bool
	}{{8, 8, true}, {7, 8, true}, {8, 7, true}, {7, 7, false}} {
		md := clusterv1.MachineDeployment{}
		md.Labels = labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: "p-a"}
		md.Generation, md.Status.ObservedGeneration = 8, test.status
		md.Status.Conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, ObservedGeneration: test.condition}}
		live := cluster.NewLive(&clusterv1.Cluster{}, cluster.Inventory{Deployments: []clusterv1.MachineDeployment{md}}, time.Now(), engine.DefaultStuckAfter)
		assert.Equal(t, test.want, live.Deployment("p-a").Observed, test)
	}
}

// live holds MachineDeployments of the version v2 in a Cluster of v3. Each has a MachineSet of each size, and a Machine in each of those.
func live(sizes map[string][]int32, edit func(*clusterv1.Machine)) *cluster.Live {
	var all cluster.Inventory
	for entry, replicas := range sizes {
		md := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Name: entry, Labels: labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: entry}}}
		md.Spec.Template.Spec.Version = "v2"
		all.Deployments = append(all.Deployments, md)
		for i, n := range replicas {
			set := clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(entry, i), Labels: labels.Set{clusterv1.MachineDeploymentNameLabel: entry}}}
			set.Spec.Replicas, set.Spec.Template = &n, md.Spec.Template
			m := clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: set.Name, Labels: labels.Merge(md.Labels, labels.Set{clusterv1.MachineSetNameLabel: set.Name})}}
			edit(&m)
			all.Sets, all.Machines = append(all.Sets, set), append(all.Machines, m)
		}
	}
	object := &clusterv1.Cluster{}
	object.Spec.Topology.Version = "v3"
	return cluster.NewLive(object, all, time.Now(), engine.DefaultStuckAfter)
}

func TestOfTwoMachineSetsWithOneTemplateTheLargerIsCurrent(t *testing.T) {
	d := live(map[string][]int32{"e": {1, 2}}, func(*clusterv1.Machine) {}).Deployment("e")
	assert.Equal(t, []bool{false, true}, []bool{d.Sets[0].Current, d.Sets[1].Current})
	assert.True(t, d.Machines[0].Outdated)
	assert.Zero(t, d.Machines[0].OutdatedAt, "no condition will follow, so no turn waits for one")
}

func TestAnEmptyEntryIsMidwayWithTheOthers(t *testing.T) {
	assert.True(t, live(map[string][]int32{"empty": nil, "e": {1}}, func(m *clusterv1.Machine) { m.Spec.Version = "v1" }).HasInterimVersion("empty"))
	assert.False(t, live(map[string][]int32{"empty": nil, "e": {1}}, func(m *clusterv1.Machine) { m.Spec.Version = "v2" }).HasInterimVersion("empty"))
}

func TestAStaleVerdictOfAHealthCheckDoesNotCount(t *testing.T) {
	verdict := metav1.Now()
	unhealthy := func(annotations map[string]string, node metav1.ConditionStatus) bool {
		return live(map[string][]int32{"e": {1}}, func(m *clusterv1.Machine) {
			m.Annotations, m.Status.Conditions = annotations, []metav1.Condition{
				{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNotUpToDateReason},
				{Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, LastTransitionTime: verdict},
				{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse},
				{Type: clusterv1.MachineNodeHealthyCondition, Status: node, LastTransitionTime: metav1.NewTime(verdict.Add(time.Minute))},
			}
		}).Deployment("e").Machines[0].Unhealthy
	}
	assert.True(t, unhealthy(nil, metav1.ConditionUnknown))
	assert.False(t, unhealthy(nil, metav1.ConditionTrue), "the Node has recovered since")
	assert.False(t, unhealthy(map[string]string{clusterv1.MachineSkipRemediationAnnotation: ""}, metav1.ConditionUnknown))
}
