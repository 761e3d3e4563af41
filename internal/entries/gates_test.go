package entries_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
)

func TestAGateKeepsTheClassesSurge(t *testing.T) {
	class, e := &clusterv1.MachineDeploymentClass{}, entries.Entry{}
	class.Rollout.Strategy.Type, class.Rollout.Strategy.RollingUpdate.MaxSurge = clusterv1.RollingUpdateMachineDeploymentStrategyType, new(intstr.FromInt32(5))
	before := entries.Strategy(e, class)
	entries.Shut(&e, class)
	assert.Equal(t, clusterv1.OnDeleteMachineDeploymentStrategyType, entries.Strategy(e, class).Type)
	entries.Ungate(&e)
	assert.Equal(t, before, entries.Strategy(e, class))
}

func TestRemediationKeepsToTheHealthChecksLimits(t *testing.T) {
	machine := func(name string, failing ...string) *clusterv1.Machine {
		m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels.Set{clusterv1.MachineSetNameLabel: "old"}}}
		m.Status.NodeRef.Name = name
		for _, kind := range append(failing, clusterv1.MachineUpToDateCondition) {
			conditions.Set(m, metav1.Condition{Type: kind, Status: metav1.ConditionFalse})
		}
		return m
	}
	const unhealthy, chosen = clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition
	going := machine("going", unhealthy, chosen)
	going.DeletionTimestamp = new(metav1.Now())
	for name, test := range map[string]struct {
		machines           []*clusterv1.Machine
		asked, maxInFlight int32
		want               string
	}{
		"one that was chosen":             {[]*clusterv1.Machine{machine("well"), machine("ill", unhealthy, chosen)}, 2, 1, "ill"},
		"too many are unhealthy":          {[]*clusterv1.Machine{machine("ill", unhealthy)}, 1, 1, ""},
		"the last is yet to be deleted":   {[]*clusterv1.Machine{machine("well"), machine("ill", unhealthy, chosen)}, 1, 1, ""},
		"another is in flight":            {[]*clusterv1.Machine{going, machine("ill", unhealthy, chosen)}, 1, 1, ""},
		"there is room for two in flight": {[]*clusterv1.Machine{going, machine("ill", unhealthy, chosen)}, 1, 2, "ill"},
	} {
		md, set := &clusterv1.MachineDeployment{}, clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: "old"}}
		md.Spec.Remediation.MaxInFlight, set.Spec.Replicas = new(intstr.FromInt32(test.maxInFlight)), &test.asked
		live := entries.Live{Deployments: map[string]*clusterv1.MachineDeployment{"e": md}, Machines: map[string][]*clusterv1.Machine{"e": test.machines}}
		m, _ := live.ToRemediate("e", &entries.Sets{All: []clusterv1.MachineSet{set}}, time.Now())
		assert.Equal(t, test.want, ptr.Deref(m, clusterv1.Machine{}).Name, name)
	}
}

func TestAGateShutsOnceClusterAPIHasSeenThePause(t *testing.T) {
	for _, test := range []struct {
		status, condition int64
		want              pool.Gate
	}{{8, 8, pool.Shut}, {7, 8, pool.Shut}, {5, 8, pool.Shut}, {7, 7, pool.Frozen}} {
		md := &clusterv1.MachineDeployment{}
		md.Generation, md.Status.ObservedGeneration, md.Spec.Paused = 8, test.status, new(true)
		md.Status.Conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, ObservedGeneration: test.condition}}
		live := entries.Live{Deployments: map[string]*clusterv1.MachineDeployment{"p-a": md}}
		m := live.Member(entries.Entry{Name: "p-a"}, &entries.Sets{}, time.Time{})
		m.Gate = pool.Open
		assert.Equal(t, test.want, pool.Roll(pool.Policy{}, pool.Turn{}, []pool.Member{m}, pool.Moment{}).Gates["p-a"], test)
	}
}
