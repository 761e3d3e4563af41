package entries_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/pool"
)

func TestASlotSurvivesBeingStored(t *testing.T) {
	move := &pool.Move{Size: 6, Since: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}
	for _, slot := range []pool.EntryState{
		{Phase: pool.Steady, Bounds: engine.Exactly(2)},
		{Phase: pool.Growing, Bounds: engine.Bounds{Min: 3, Max: 5}, Autoscaled: true, Target: 3, Move: move},
		{Phase: pool.Surplus, Bounds: engine.Exactly(4), Target: 2, Move: move},
		{Phase: pool.Leaving, Bounds: engine.Exactly(4), Autoscaled: true, Move: move},
	} {
		e := entries.Entry{Name: "p-a", FailureDomain: "a"}
		slot.Name, slot.Domain, slot.Origin = "p-a", "a", "p"
		entries.SetPool(&e, "p")
		entries.StoreState(&e, slot)
		assert.Equal(t, slot, entries.StateOf(e))
		if slot.Phase == pool.Surplus {
			assert.Equal(t, map[string]string{"capi-faultline.github.io/move": `{"phase":"Surplus","target":2,"size":6,"since":"2026-01-02T03:04:05Z"}`}, e.Metadata.Annotations)
		}
	}
}

func TestTheExtraReplicaOfAReplacementIsNoSurplus(t *testing.T) {
	md := clusterv1.MachineDeployment{Spec: clusterv1.MachineDeploymentSpec{Replicas: new(int32(3))}}
	md.Labels = map[string]string{clusterv1.ClusterTopologyMachineDeploymentNameLabel: "p-a"}
	live := cluster.NewLive(&clusterv1.Cluster{}, cluster.Inventory{Deployments: []clusterv1.MachineDeployment{md}}, time.Now(), engine.DefaultStuckAfter)
	for phase, size := range map[gate.ReplacementPhase]int32{gate.Surging: 3, gate.Removing: 2} {
		e := entries.Entry{Name: "p-a"}
		entries.SetPool(&e, "p")
		decision := gate.Decision{Bounds: engine.Exactly(size), Replacement: gate.Replacement{Machine: "old", Phase: phase, Size: 2}}
		entries.StoreDecision(&e, pool.EntryState{Bounds: engine.Exactly(2), Autoscaled: true}, decision, nil)
		assert.Equal(t, int32(2), live.Entry(e).Asked(), phase)
	}
}

func TestAnEntrysBoundsMayComeFromItsClass(t *testing.T) {
	class := map[string]string{clusterv1.AutoscalerMinSizeAnnotation: "1", clusterv1.AutoscalerMaxSizeAnnotation: "4"}
	e := entries.Entry{}
	assert.Equal(t, entries.Size{Sizing: entries.Unsized}, entries.SizeOf(e, nil))
	entries.Annotate(&e, clusterv1.AutoscalerMinSizeAnnotation, "2")
	assert.Equal(t, entries.Size{Sizing: entries.Autoscaled, Bounds: engine.Bounds{Min: 2, Max: 4}}, entries.SizeOf(e, class))
}

func TestAHoldDefersTheEntriesAfterIt(t *testing.T) {
	list := []entries.Entry{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}
	entries.Annotate(&list[0], clusterv1.ClusterTopologyDeferUpgradeAnnotation, "")
	entries.Annotate(&list[2], clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation, "")
	assert.Equal(t, []string{"a", "c", "d"}, sets.List(entries.Deferred(list)))
}
