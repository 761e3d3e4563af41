package controlplane_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-faultline/faultline/internal/controlplane"
)

func TestTheFleetsPlaces(t *testing.T) {
	f, clock := controlplane.NewFleet(1), now
	key := func(name string) types.NamespacedName { return types.NamespacedName{Name: name} }
	ask := func(name string) bool {
		clock = clock.Add(time.Second)
		return f.Ask(key(name), name == "evacuation", clock)
	}
	assert.Equal(t, []bool{true, false, false}, []bool{ask("one"), ask("two"), ask("three")})

	f.Report(key("one"), controlplane.ForClusterAPI, clock)
	assert.Equal(t, []bool{false, true}, []bool{ask("two"), ask("one")}, "a place lasts from one replacement to the next")

	assert.Equal(t, []bool{false, false, false, true}, []bool{ask("evacuation"), ask("one"), ask("two"), ask("evacuation")}, "but for an evacuation")

	f.Report(key("one"), "", clock)
	f.Report(key("evacuation"), controlplane.ForUser, clock)
	assert.Equal(t, []bool{false, true}, []bool{ask("three"), ask("two")}, "one that is stuck makes way for the one that has waited longest")

	clock = clock.Add(time.Hour)
	f.Report(key("two"), controlplane.ForMachines, clock)
	assert.False(t, ask("three"), "a long replacement keeps its place")
	clock = clock.Add(time.Hour)
	assert.True(t, ask("three"), "a Cluster that has gone does not")
}
