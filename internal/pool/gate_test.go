package pool_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/pool"
)

// waiting is an entry behind its gate, whose Machines are all outdated.
func waiting(machines ...pool.Machine) pool.Entry {
	n := int32(len(machines))
	for i := range machines {
		machines[i].Set, machines[i].Outdated = "old", true
	}
	return pool.Entry{Name: "e", Gate: pool.Closed, Wanted: pool.Exactly(n), Stored: pool.Exactly(n), Deployment: &pool.Deployment{
		Replicas: n, MaxInFlight: 1, Paused: true, Gated: true, Observed: true, Sets: []pool.Set{{Name: "old", Replicas: n, Counted: &n, Available: n}}, Machines: machines,
	}}
}

func TestRemediationKeepsToMaxInFlight(t *testing.T) {
	ill, going := pool.Machine{Name: "ill", State: pool.Unready, Unhealthy: true}, pool.Machine{Name: "going", State: pool.Deleting}
	at, remediated := pool.Moment{Now: start, Seen: true}, []pool.Action{{Do: pool.Remediate, Entry: "e", Name: "ill"}}
	assert.Equal(t, remediated, pool.Decide(waiting(pool.Machine{State: pool.Available}, ill), at).Actions)

	e := waiting(going, ill)
	assert.Empty(t, pool.Decide(e, at).Actions)
	e.Deployment.MaxInFlight = 2
	assert.Equal(t, remediated, pool.Decide(e, at).Actions)

	e = waiting(pool.Machine{Name: "one", State: pool.Starting, Overdue: true}, pool.Machine{Name: "two", State: pool.Starting, Overdue: true})
	e.OnDelete, e.Deployment.OnDelete, e.Deployment.Sets = true, true, append(e.Deployment.Sets, pool.Set{Name: "new", Current: true})
	assert.Equal(t, []pool.Action{
		{Do: pool.Mark, Entry: "e", Name: "one"}, {Do: pool.ScaleSet, Entry: "e", Name: "new", Replicas: 1}, {Do: pool.ScaleSet, Entry: "e", Name: "old", Replicas: 1},
	}, pool.Decide(e, at).Actions)
}

func TestNoMachineDeploymentIsUnpausedWhileAStatusIsBehind(t *testing.T) {
	e := waiting(pool.Machine{State: pool.Available}, pool.Machine{State: pool.Available})
	e.Wanted, e.Stored, e.OwnOnDelete, e.Deployment.OnDelete, e.Deployment.Replicas = pool.Exactly(3), pool.Exactly(3), true, true, 3
	at := pool.Moment{Now: start, Seen: true}
	assert.Equal(t, []pool.Action{{Do: pool.Unpause, Entry: "e", OnDelete: true}}, pool.Decide(e, at).Actions)

	for _, counted := range []*int32{nil, new(int32(1))} {
		e.Deployment.Sets[0].Counted = counted
		assert.Empty(t, pool.Decide(e, at).Actions)
	}
}

func TestTheFirstDomainWaitsForTheControlPlane(t *testing.T) {
	members := []pool.Member{{Entry: "e", Domain: "a", Role: pool.Rolls, Deployment: waiting(pool.Machine{State: pool.Available}).Deployment}}
	at, since := pool.Moment{Now: start, Seen: true, Advance: true}, start.Add(-time.Minute)

	r := pool.Roll(pool.Policy{ControlPlaneSince: since}, pool.Turn{}, members, at)
	assert.Equal(t, []pool.Wait{{For: pool.ControlPlane, Domain: "a", Since: since}}, r.Waits)
	assert.Equal(t, pool.Closed, r.Gates["e"])
	assert.Equal(t, pool.Open, pool.Roll(pool.Policy{}, pool.Turn{}, members, at).Gates["e"])
}

func TestAnEntryThatMayDropAMachineIsGuardedUntilItsFirstPause(t *testing.T) {
	e := waiting(pool.Machine{State: pool.Available})
	md := e.Deployment
	e.NewlyGated, md.Paused, md.Gated, md.Machines[0].Outdated, md.Sets[0].Current = true, false, false, false, true
	assert.False(t, pool.Decide(e, pool.Moment{}).OnDelete)
	md.MayDrop = true
	assert.True(t, pool.Decide(e, pool.Moment{}).OnDelete)
}

func TestAManualPoolDrainsOneMachineAtATime(t *testing.T) {
	e := waiting(pool.Machine{Name: "going", State: pool.Deleting}, pool.Machine{State: pool.Available, Marked: true})
	e.Manual, e.Replacement = true, pool.Replacement{Machine: "going", Phase: pool.Removing, Size: 2}
	assert.Equal(t, e.Replacement, pool.Decide(e, pool.Moment{Seen: true, Advance: true}).Replacement)
}

func TestTheAutoscalerCannotGrowAnEmptyEntryWhileItTakesUpANewTemplate(t *testing.T) {
	free, pinned := pool.Bounds{Max: 3}, pool.Exactly(0)
	outdated, both := []pool.Set{{Name: "old"}}, []pool.Set{{Name: "old"}, {Name: "new", Current: true}}
	for _, step := range []struct {
		name         string
		gate         pool.Gate
		md           pool.Deployment
		stored, want pool.Bounds
	}{
		{"about to be opened", pool.Open, pool.Deployment{Paused: true, Gated: true, Sets: outdated}, free, pinned},
		{"open", pool.Open, pool.Deployment{Sets: outdated}, pinned, pinned},
		{"about to be paused", pool.Closed, pool.Deployment{Sets: both}, pinned, pinned},
		{"paused", pool.Closed, pool.Deployment{Paused: true, Gated: true, Sets: both}, pinned, free},
	} {
		e := pool.Entry{Gate: step.gate, Autoscaled: true, Wanted: free, Stored: step.stored, Deployment: &step.md}
		assert.Equal(t, step.want, pool.Decide(e, pool.Moment{Seen: true, Advance: true}).Bounds, step.name)
	}
}
