package review

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/words"
)

// decideGates works out whose turn it is, and then what becomes of each entry's gate and Machines.
func (c *change) decideGates(ctx context.Context) {
	turn := cluster.TurnOf(c.old.Cluster)
	if c.takesStep() {
		at := c.moment()
		c.out.Rollout = c.stepRollout(ctx, turn, at)
		turn = ptr.Deref(c.out.Rollout, rollout.Result{}).Turn
		c.decideEntries(at)
		c.warnOfLostGates()
	}
	cluster.StoreTurn(c.object, turn)
	if c.Mode == Advance && c.moment().Seen && !turn.UnderWay() && !c.out.Rollout.HasNext() {
		marks.Set(c.object, marks.Approved, "") // the change that it was for is gone
	}
}

// decideEntries goes through the domains in the rollout's order, since a pool replaces one marked Machine at a time.
func (c *change) decideEntries(at engine.Moment) {
	var pooled []*entry
	replacingPools := sets.New[string]()
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		if entries.Pool(*e) == "" {
			c.out.Actions = append(c.out.Actions, c.gateHandWritten(*e, at)...)
			continue
		}
		pooled = append(pooled, e)
		if entries.ReplacementOf(c.previous[e.Name]).UnderWay() {
			replacingPools.Insert(entries.Pool(*e))
		}
	}
	order := rollout.Order(c.next.Layout.Rollout.Order)
	slices.SortStableFunc(pooled, func(a, b *entry) int { return order.Compare(a.FailureDomain, b.FailureDomain) })
	c.out.Entries = make(map[string]gate.Decision, len(pooled))
	for _, e := range pooled {
		d := c.decideEntry(e, replacingPools.Has(entries.Pool(*e)), at)
		if d.Replacement.UnderWay() {
			replacingPools.Insert(entries.Pool(*e))
		}
		c.out.Entries[e.Name] = d
		c.out.Actions, c.going = append(c.out.Actions, d.Actions...), append(c.going, d.Going...)
	}
}

// decideEntry takes a pool's entry through the gate engine, and writes the decision into it.
func (c *change) decideEntry(e *entry, poolIsReplacing bool, at engine.Moment) gate.Decision {
	state, class := c.live.Entry(*e), c.next.WorkerClass(e.Class)
	previous, existed := c.previous[e.Name]
	input := gate.Entry{
		Name:            e.Name,
		Domain:          e.FailureDomain,
		Gate:            c.wantedGate(*e),
		NewlyGated:      existed && !c.old.HasGate(previous),
		Wanted:          state.Bounds,
		Stored:          entries.SizeOf(previous, nil).Bounds,
		Autoscaled:      state.Autoscaled,
		Manual:          state.Manual,
		ChecksVolumes:   c.checksVolumes(state),
		UsersOnDelete:   c.next.HasUsersOnDelete(*e),
		OurOnDelete:     entries.HasOurOnDelete(previous) || entries.HasOurOnDelete(*e),
		Leaving:         state.HasNoShare(),
		DomainHeld:      c.next.IsHeld(*e),
		Replacement:     entries.ReplacementOf(previous),
		PoolIsReplacing: poolIsReplacing,
		Blocked:         state.Live.Blocked,
		Deployment:      c.live.Deployment(e.Name),
	}
	if own, inEvacuation := c.ownMachines[e.Name]; inEvacuation {
		input.OwnMachines = &own
		// A stand-in that is created just as the entry shrinks again has no mark yet.
		e.Deletion.Order = clusterv1.NewestMachineSetDeletionOrder
	}
	d := gate.Decide(input, at)
	entries.StoreDecision(e, state, d, class)
	entries.DeleteNewestFirst(e, previous, class)
	return d
}

func (c *change) wantedGate(e entry) gate.State {
	switch {
	case c.out.Rollout != nil && slices.Contains(c.out.Rollout.Open, e.Name):
		return gate.Open
	case c.next.HasGate(e):
		return gate.Closed
	}
	return gate.Ungated
}

// gateHandWritten gives a hand-written entry a gate only while it has Machines in a held domain. One that has been a pool's loses its gate.
func (c *change) gateHandWritten(e entry, at engine.Moment) []engine.Action {
	if c.next.IsHeld(e) && c.live.CountOf(e.Name) > 0 {
		return gate.PauseHeld(e.Name, c.live.Deployment(e.Name), at)
	}
	return gate.Release(e.Name, c.live.Deployment(e.Name), c.next.HasUsersOnDelete(e), at)
}

// removeGates is for a Cluster that moves to a ClusterClass without faultline.
func (c *change) removeGates() {
	cluster.StoreTurn(c.object, rollout.Turn{})
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		entries.UnsetOnDelete(e)
		entries.SetSkipRemediation(e, false)
	}
	c.warnOfLostGates()
}

// warnOfLostGates counts the outdated Machines that this write lets Cluster API or a rollout replace.
func (c *change) warnOfLostGates() {
	var ungated, noLongerHeld, noLongerManual int32
	for _, e := range c.next.Entries() {
		switch before := c.previous[e.Name]; {
		case !c.old.HasGate(before) || c.next.HasUsersOnDelete(e):
		case !c.next.HasGate(e) && c.old.IsHeld(before):
			noLongerHeld += c.live.CountOutdated(e.Name)
		case !c.next.HasGate(e):
			ungated += c.live.CountOutdated(e.Name)
		case c.edited && c.old.IsManual(before) && c.next.TakesTurns(e):
			noLongerManual += c.live.CountOutdated(e.Name)
		}
	}
	if noLongerManual > 0 {
		c.warn("without machineDeletion: Manual, a rollout now replaces %s, one domain at a time", words.Count(noLongerManual, "outdated Machine"))
	}
	if noLongerHeld > 0 {
		c.warn("a domain is no longer held, so Cluster API now replaces %s there", words.Count(noLongerHeld, "outdated Machine"))
	}
	if ungated > 0 {
		c.warn("without faultline's gates, Cluster API now replaces %s in all domains together", words.Count(ungated, "outdated Machine"))
	}
}
