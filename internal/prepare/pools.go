package prepare

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/pkg/api"
)

// expandPools replaces the generated entries with those that the pools call for. They follow the
// hand-written ones, in an order that does not depend on the manifest's.
func (c *change) expandPools() {
	var handWritten, sent, generated []entry
	for _, e := range c.next.Entries() {
		if entries.Pool(e) == "" {
			handWritten = append(handWritten, e)
		} else {
			sent = append(sent, e)
		}
	}
	switch {
	case len(c.next.Layout.CheckPools())+len(c.next.CheckPoolClasses()) > 0:
		// Pools that are wrong move nothing.
		generated, sent = unclaimed(slices.Concat(sent, c.old.Entries()), handWritten), nil
	case !c.write.Advance && !c.edited:
		generated = unclaimed(c.old.Entries(), handWritten)
	default:
		generated = c.stepPools(sent, handWritten)
	}
	c.sent = sent
	slices.SortFunc(generated, func(a, b entry) int { return cmp.Compare(a.Name, b.Name) })
	c.next.Cluster.Spec.Topology.Workers.MachineDeployments = append(handWritten, generated...)
}

// unclaimed copies the generated entries whose names no hand-written one has.
func unclaimed(list, handWritten []entry) []entry {
	var generated []entry
	taken := entries.ByName(handWritten)
	for name, e := range entries.ByName(list) {
		if _, byHand := taken[name]; entries.Pool(e) != "" && !byHand {
			generated = append(generated, *e.DeepCopy())
		}
	}
	return generated
}

// editsPools reports whether the write changes anything that the pools' entries depend on.
func (c *change) editsPools() bool {
	return c.isNew() || c.missedWrite() || !reflect.DeepEqual(c.old.Layout.Placement, c.next.Layout.Placement) ||
		!slices.Equal(c.old.Layout.Evacuated, c.next.Layout.Evacuated) || !slices.Equal(c.storedTerms.KeepingWorkers(), c.terms.KeepingWorkers()) ||
		!slices.Equal(handWrittenNames(c.old), handWrittenNames(c.next))
}

func handWrittenNames(t *cluster.State) []string {
	var names []string
	for _, e := range t.Entries() {
		if entries.Pool(e) == "" {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names
}

// stepPools takes each pool one step through the engine.
func (c *change) stepPools(sent, handWritten []entry) (generated []entry) {
	places := c.places()
	slots := c.assign(places, entries.ByName(handWritten))
	at, copied := c.moment(), entries.ByName(sent)
	shares := evacuation.Baselines{}
	if at.Advance {
		c.addProbes(slots)
	}
	for i := range c.next.Layout.WorkerPools {
		p := &c.next.Layout.WorkerPools[i]
		have := slots[p.Name]
		for i, slot := range have {
			have[i].Manual = c.isManual(p, slot)
			have[i].AwaitsTurn = c.awaitsTurn(p, have[i], at)
		}
		before := c.before(p, places[p.Name], have)
		step := pool.Step(c.want(p, places[p.Name], have, copied, before), have, at)
		if before = c.remember(p, before, have, step, at); len(before) > 0 {
			shares[p.Name] = before
		}
		for _, slot := range step.Entries {
			generated = append(generated, c.entryOf(p, slot))
		}
		if step.Moving() || len(step.Waits) > 0 {
			c.verdict.Pools = append(c.verdict.Pools, Pool{Name: p.Name, Step: step})
		}
		if c.edited {
			c.warnOfLosses(p, step.Losses)
			c.refuseDroppedDomains(p, have)
			c.refuseLapse(p, have)
		}
		// A move takes the size of an autoscaled entry from what is live.
		scaled := p.Autoscaling != nil || slices.ContainsFunc(have, func(s pool.EntryState) bool { return s.Autoscaled })
		c.verdict.Destructive = c.verdict.Destructive || step.Moving() && scaled || narrows(have, step.Entries)
	}
	c.shares = shares
	return generated
}

// narrows reports whether some slot goes, or allows less than it did.
func narrows(before, after []pool.EntryState) bool {
	return slices.ContainsFunc(before, func(was pool.EntryState) bool {
		i := slices.IndexFunc(after, func(is pool.EntryState) bool { return is.Name == was.Name })
		return i < 0 || was.Phase != pool.Steady || after[i].Bounds.Max < was.Bounds.Max || was.Autoscaled != after[i].Autoscaled
	})
}

func (c *change) entryOf(p *api.WorkerPool, slot pool.EntryState) entry {
	var e entry
	previous, existed := c.previous[slot.Name]
	if existed && slot.HasNoShare() {
		e = c.leavingEntry(previous, p)
	} else {
		e = c.newEntry(p, slot)
	}
	entries.StoreState(&e, slot)
	manual := c.next.IsManualPool(p) || slot.Manual
	entries.SetManual(&e, manual)
	entries.SetSkipRemediation(&e, manual || c.awaitsHolds(slot.Name))
	return e
}
