package controlplane_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/engine/controlplane"
)

func TestTheFleetsTurns(t *testing.T) {
	f, clock := controlplane.NewFleet(1), now
	ask := func(name string) bool {
		clock = clock.Add(time.Second)
		return f.Ask(name, name == "evacuation", clock)
	}
	assert.Equal(t, []bool{true, false, false}, []bool{ask("one"), ask("two"), ask("three")})

	f.Report("one", controlplane.ClusterAPI, clock)
	assert.Equal(t, []bool{false, true}, []bool{ask("two"), ask("one")}, "a turn lasts from one replacement to the next")

	assert.Equal(t, []bool{false, false, false, true}, []bool{ask("evacuation"), ask("one"), ask("two"), ask("evacuation")}, "but for an evacuation")

	f.Report("one", controlplane.Nobody, clock)
	f.Report("evacuation", controlplane.User, clock)
	assert.Equal(t, []bool{false, true}, []bool{ask("three"), ask("two")}, "one that is stuck makes way for the one that has waited longest")

	clock = clock.Add(time.Hour)
	f.Report("two", controlplane.Machines, clock)
	assert.False(t, ask("three"), "a long replacement keeps its turn")
	clock = clock.Add(time.Hour)
	assert.True(t, ask("three"), "a Cluster that has gone does not")
}
