package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// waiting is an entry behind its gate, whose Machines are all outdated.
func waiting(machines ...engine.Machine) gate.Entry {
	n := int32(len(machines))
	for i := range machines {
		machines[i].Set, machines[i].Outdated = "old", true
	}
	return gate.Entry{Name: "e", Gate: gate.Closed, Wanted: engine.Exactly(n), Stored: engine.Exactly(n), Deployment: &engine.Deployment{
		Replicas: n, MaxInFlight: 1, Paused: true, PausedByUs: true, Observed: true, Sets: []engine.MachineSet{{Name: "old", Replicas: n, StatusReplicas: &n, StatusAvailable: n}}, Machines: machines,
	}}
}

func TestRemediationKeepsToMaxInFlight(t *testing.T) {
	ill, going := engine.Machine{Name: "ill", State: engine.Unready, Unhealthy: true}, engine.Machine{Name: "going", State: engine.Deleting}
	at, remediated := engine.Moment{Now: start, Seen: true}, []engine.Action{{Do: engine.Remediate, Why: engine.FailedHealthCheck, Entry: "e", Name: "ill"}}
	assert.Equal(t, remediated, gate.Decide(waiting(engine.Machine{State: engine.Available}, ill), at).Actions)

	e := waiting(going, ill)
	assert.Empty(t, gate.Decide(e, at).Actions)
	e.Deployment.MaxInFlight = 2
	assert.Equal(t, remediated, gate.Decide(e, at).Actions)

	e = waiting(engine.Machine{Name: "one", State: engine.Starting, Overdue: true}, engine.Machine{Name: "two", State: engine.Starting, Overdue: true})
	e.OurOnDelete, e.Deployment.OnDelete, e.Deployment.Sets = true, true, append(e.Deployment.Sets, engine.MachineSet{Name: "new", Current: true})
	assert.Equal(t, []engine.Action{
		{Do: engine.Mark, Why: engine.ResizedBehindGate, Entry: "e", Name: "one"},
		{Do: engine.ScaleSet, Why: engine.ResizedBehindGate, Entry: "e", Name: "new", Replicas: 1},
		{Do: engine.ScaleSet, Why: engine.ResizedBehindGate, Entry: "e", Name: "old", Replicas: 1},
	}, gate.Decide(e, at).Actions)
}

func TestNoMachineDeploymentIsUnpausedWhileAStatusIsBehind(t *testing.T) {
	e := waiting(engine.Machine{State: engine.Available}, engine.Machine{State: engine.Available})
	e.Wanted, e.Stored, e.UsersOnDelete, e.Deployment.OnDelete, e.Deployment.Replicas = engine.Exactly(3), engine.Exactly(3), true, true, 3
	at := engine.Moment{Now: start, Seen: true}
	assert.Equal(t, []engine.Action{{Do: engine.Unpause, Why: engine.NeedsMachineSet, Entry: "e", OnDelete: true}}, gate.Decide(e, at).Actions)

	for _, counted := range []*int32{nil, new(int32(1))} {
		e.Deployment.Sets[0].StatusReplicas = counted
		assert.Empty(t, gate.Decide(e, at).Actions)
	}
}

func TestAnEntryThatMayDropAMachineIsGuardedUntilItsFirstPause(t *testing.T) {
	e := waiting(engine.Machine{State: engine.Available})
	md := e.Deployment
	e.NewlyGated, md.Paused, md.PausedByUs, md.Machines[0].Outdated, md.Sets[0].Current = true, false, false, false, true
	assert.False(t, gate.Decide(e, engine.Moment{}).OnDelete)
	md.MayDeleteFirst = true
	assert.True(t, gate.Decide(e, engine.Moment{}).OnDelete)
}

func TestAManualPoolDrainsOneMachineAtATime(t *testing.T) {
	e := waiting(engine.Machine{Name: "going", State: engine.Deleting}, engine.Machine{State: engine.Available, Marked: true})
	e.Manual, e.Replacement = true, gate.Replacement{Machine: "going", Phase: gate.Removing, Size: 2}
	assert.Equal(t, e.Replacement, gate.Decide(e, engine.Moment{Seen: true, Advance: true}).Replacement)
}

func TestTheAutoscalerCannotGrowAnEmptyEntryWhileItTakesUpANewTemplate(t *testing.T) {
	free, pinned := engine.Bounds{Max: 3}, engine.Exactly(0)
	outdated, both := []engine.MachineSet{{Name: "old"}}, []engine.MachineSet{{Name: "old"}, {Name: "new", Current: true}}
	for _, step := range []struct {
		name         string
		gate         gate.State
		md           engine.Deployment
		stored, want engine.Bounds
	}{
		{"about to be opened", gate.Open, engine.Deployment{Paused: true, PausedByUs: true, Sets: outdated}, free, pinned},
		{"open", gate.Open, engine.Deployment{Sets: outdated}, pinned, pinned},
		{"about to be paused", gate.Closed, engine.Deployment{Sets: both}, pinned, pinned},
		{"paused", gate.Closed, engine.Deployment{Paused: true, PausedByUs: true, Sets: both}, pinned, free},
	} {
		e := gate.Entry{Gate: step.gate, Autoscaled: true, Wanted: free, Stored: step.stored, Deployment: &step.md}
		assert.Equal(t, step.want, gate.Decide(e, engine.Moment{Seen: true, Advance: true}).Bounds, step.name)
	}
}
