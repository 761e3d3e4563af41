package prepare

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/internal/words"
)

// gatePools works out whose turn it is, and then what becomes of each of the pools' entries.
func (c *change) gatePools() {
	c.keepUsersWord()
	turn := rollout.TurnOf(c.old.Cluster)
	if c.write.Advance || c.edited {
		at := c.moment()
		c.verdict.Rollout = c.roll(turn, at)
		if turn = (pool.Turn{}); c.verdict.Rollout != nil {
			turn = c.verdict.Rollout.Turn
		}
		c.decideEntries(at)
		c.warnOfLostGates()
	}
	rollout.Store(c.next.Cluster, turn)
}

// decideEntries goes through the domains in the rollout's order, since a pool replaces one marked Machine at a time.
func (c *change) decideEntries(at pool.Moment) {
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
	policy := pool.Policy{Order: c.next.Layout.Rollout.Order}
	slices.SortStableFunc(ordered, func(a, b *entry) int { return policy.Compare(a.FailureDomain, b.FailureDomain) })
	c.verdict.Entries = make(map[string]pool.Decision, len(ordered))
	for _, e := range ordered {
		d := c.decideEntry(e, replacing.Has(entries.Pool(*e)), at)
		if d.Replacement.Machine != "" {
			replacing.Insert(entries.Pool(*e))
		}
		c.verdict.Entries[e.Name], c.verdict.Actions = d, append(c.verdict.Actions, d.Actions...)
	}
}

func (c *change) decideEntry(e *entry, poolReplaces bool, at pool.Moment) pool.Decision {
	slot, class := c.live.Slot(*e), c.next.WorkerClass(e.Class)
	previous, existed := c.previous[e.Name]
	stored := entries.SizeOf(previous, nil).Bounds
	var own *int32
	if n, displaced := c.own[e.Name]; displaced {
		// A stand-in that is made just as the entry shrinks again has no mark yet.
		own, e.Deletion.Order = &n, clusterv1.NewestMachineSetDeletionOrder
	}
	d := pool.Decide(pool.Entry{
		Name: e.Name, Domain: e.FailureDomain, Gate: c.gate(*e), NewlyGated: existed && !c.old.HasGate(previous), Held: slot.Live.Held, Deployment: c.deployment(e.Name),
		Wanted: slot.Bounds, Stored: stored, Autoscaled: slot.Autoscaled, Manual: slot.Manual,
		OwnOnDelete: c.next.OwnOnDelete(*e), OnDelete: entries.HasOurOnDelete(previous) || entries.HasOurOnDelete(*e),
		Leaving: slot.Shareless(), DomainHeld: c.next.IsHeld(*e), Own: own,
		Replacement: entries.ReplacementOf(previous), PoolReplaces: poolReplaces,
	}, at)
	entries.StoreDecision(e, slot, d, class)
	if existed {
		entries.KeepOldest(e, previous, class)
	}
	c.verdict.Destructive = c.verdict.Destructive || d.Bounds != slot.Bounds || d.Bounds.Max < stored.Max || d.OnDelete != entries.HasOurOnDelete(previous)
	return d
}

func (c *change) gate(e entry) pool.Gate {
	switch r := c.verdict.Rollout; {
	case r != nil && r.Gates[e.Name] == pool.Open:
		return pool.Open
	case c.next.HasGate(e):
		return pool.Closed
	}
	return pool.Ungated
}

// gateHandWritten gives a hand-written entry a gate only while it has Machines in a held domain. One that has been a pool's loses its gate.
func (c *change) gateHandWritten(e entry, at pool.Moment) {
	if c.next.IsHeld(e) && c.live.Count(e.Name) > 0 {
		c.verdict.Actions = append(c.verdict.Actions, pool.Hold(e.Name, c.deployment(e.Name))...)
	} else if entries.IsGated(c.live.Deployments[e.Name]) {
		c.verdict.Actions = append(c.verdict.Actions, pool.Release(e.Name, c.deployment(e.Name), c.next.OwnOnDelete(e), at)...)
	}
}

// leavePools is for a Cluster that moves to a ClusterClass without faultline.
func (c *change) leavePools() {
	rollout.Store(c.next.Cluster, pool.Turn{})
	for i := range c.next.Entries() {
		e := &c.next.Entries()[i]
		entries.UnsetOnDelete(e)
		entries.Spare(e, false)
	}
	c.warnOfLostGates()
}

func (c *change) warnOfLostGates() {
	var outdated, released, formerlyManual int32
	for _, e := range c.next.Entries() {
		switch before := c.previous[e.Name]; {
		case !c.old.HasGate(before) || c.next.OwnOnDelete(e):
		case !c.next.HasGate(e) && c.old.IsHeld(before):
			released += c.live.Outdated(e.Name)
		case !c.next.HasGate(e):
			outdated += c.live.Outdated(e.Name)
		case c.edited && c.old.Manual(before) && c.next.TakesTurns(e):
			formerlyManual += c.live.Outdated(e.Name)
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
