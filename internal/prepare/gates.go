package prepare

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/words"
)

// gatePools works out whose turn it is, and then what becomes of each of the pools' entries.
func (c *change) gatePools() {
	c.keepUsersWord()
	turn := cluster.TurnOf(c.old.Cluster)
	if c.write.Advance || c.edited {
		at := c.moment()
		c.verdict.Rollout = c.roll(turn, at)
		if turn = (rollout.Turn{}); c.verdict.Rollout != nil {
			turn = c.verdict.Rollout.Turn
		}
		c.decideEntries(at)
		c.warnOfLostGates()
	}
	cluster.StoreTurn(c.next.Cluster, turn)
}

// decideEntries goes through the domains in the rollout's order, since a pool replaces one marked Machine at a time.
func (c *change) decideEntries(at engine.Moment) {
	var ordered []*entry
	replacing := sets.New[string]()
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		if entries.Pool(*e) == "" {
			c.gateHandWritten(*e, at)
			continue
		}
		if ordered = append(ordered, e); entries.ReplacementOf(c.previous[e.Name]).Machine != "" {
			replacing.Insert(entries.Pool(*e))
		}
	}
	policy := rollout.Order(c.next.Layout.Rollout.Order)
	slices.SortStableFunc(ordered, func(a, b *entry) int { return policy.Compare(a.FailureDomain, b.FailureDomain) })
	c.verdict.Entries = make(map[string]gate.Decision, len(ordered))
	for _, e := range ordered {
		d := c.decideEntry(e, replacing.Has(entries.Pool(*e)), at)
		if d.Replacement.Machine != "" {
			replacing.Insert(entries.Pool(*e))
		}
		c.verdict.Entries[e.Name], c.verdict.Actions = d, append(c.verdict.Actions, d.Actions...)
	}
}

func (c *change) decideEntry(e *entry, poolReplaces bool, at engine.Moment) gate.Decision {
	slot, class := c.live.Entry(*e), c.next.WorkerClass(e.Class)
	previous, existed := c.previous[e.Name]
	stored := entries.SizeOf(previous, nil).Bounds
	var own *int32
	if n, displaced := c.own[e.Name]; displaced {
		// A stand-in that is made just as the entry shrinks again has no mark yet.
		own, e.Deletion.Order = &n, clusterv1.NewestMachineSetDeletionOrder
	}
	d := gate.Decide(gate.Entry{
		Name: e.Name, Domain: e.FailureDomain, Gate: c.gate(*e), NewlyGated: existed && !c.old.HasGate(previous), Blocked: slot.Live.Blocked, Deployment: c.deployment(e.Name),
		Wanted: slot.Bounds, Stored: stored, Autoscaled: slot.Autoscaled, Manual: slot.Manual,
		UsersOnDelete: c.next.HasUsersOnDelete(*e), OurOnDelete: entries.HasOurOnDelete(previous) || entries.HasOurOnDelete(*e),
		Leaving: slot.HasNoShare(), DomainHeld: c.next.IsHeld(*e), OwnMachines: own,
		Replacement: entries.ReplacementOf(previous), PoolIsReplacing: poolReplaces,
	}, at)
	entries.StoreDecision(e, slot, d, class)
	if existed {
		entries.DeleteNewestFirst(e, previous, class)
	}
	c.verdict.Destructive = c.verdict.Destructive || d.Bounds != slot.Bounds || d.Bounds.Max < stored.Max || d.OnDelete != entries.HasOurOnDelete(previous)
	return d
}

func (c *change) gate(e entry) gate.State {
	switch r := c.verdict.Rollout; {
	case r != nil && slices.Contains(r.Open, e.Name):
		return gate.Open
	case c.next.HasGate(e):
		return gate.Closed
	}
	return gate.Ungated
}

// gateHandWritten gives a hand-written entry a gate only while it has Machines in a held domain. One that has been a pool's loses its gate.
func (c *change) gateHandWritten(e entry, at engine.Moment) {
	if c.next.IsHeld(e) && c.live.CountOf(e.Name) > 0 {
		c.verdict.Actions = append(c.verdict.Actions, gate.PauseHeld(e.Name, c.deployment(e.Name))...)
	} else if cluster.IsPausedByUs(c.live.DeploymentOf(e.Name)) {
		c.verdict.Actions = append(c.verdict.Actions, gate.Release(e.Name, c.deployment(e.Name), c.next.HasUsersOnDelete(e), at)...)
	}
}

// leavePools is for a Cluster that moves to a ClusterClass without faultline.
func (c *change) leavePools() {
	cluster.StoreTurn(c.next.Cluster, rollout.Turn{})
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		entries.UnsetOnDelete(e)
		entries.SetSkipRemediation(e, false)
	}
	c.warnOfLostGates()
}

func (c *change) warnOfLostGates() {
	var outdated, released, formerlyManual int32
	for _, e := range c.next.Entries() {
		switch before := c.previous[e.Name]; {
		case !c.old.HasGate(before) || c.next.HasUsersOnDelete(e):
		case !c.next.HasGate(e) && c.old.IsHeld(before):
			released += c.live.CountOutdated(e.Name)
		case !c.next.HasGate(e):
			outdated += c.live.CountOutdated(e.Name)
		case c.edited && c.old.IsManual(before) && c.next.TakesTurns(e):
			formerlyManual += c.live.CountOutdated(e.Name)
		}
	}
	if formerlyManual > 0 {
		c.warn("without machineDeletion: Manual, a rollout now replaces %s, one domain at a time", words.Count(formerlyManual, "outdated Machine"))
	}
	if released > 0 {
		c.warn("a domain is no longer held, so Cluster API now replaces %s there", words.Count(released, "outdated Machine"))
	}
	if outdated > 0 {
		c.warn("without faultline's gates, Cluster API now replaces %s in all domains together", words.Count(outdated, "outdated Machine"))
	}
}
