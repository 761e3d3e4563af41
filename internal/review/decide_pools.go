package review

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// decidePools replaces the generated entries with those that the pools call for. They follow the
// hand-written ones, in an order that does not depend on the manifest's.
func (c *change) decidePools(ctx context.Context) {
	var handWritten, generated []entry
	for _, e := range c.next.Entries() {
		if entries.Pool(e) == "" {
			handWritten = append(handWritten, e)
		} else {
			c.sent = append(c.sent, e)
		}
	}
	switch {
	case len(c.next.Layout.CheckPools())+len(checkPoolClasses(c.next)) > 0:
		// Pools that are wrong move nothing.
		generated, c.sent = copyGenerated(slices.Concat(c.sent, c.old.Entries()), handWritten), nil
	case !c.takesStep():
		generated = copyGenerated(c.old.Entries(), handWritten)
	default:
		generated = c.stepPools(ctx, handWritten)
	}
	slices.SortFunc(generated, func(a, b entry) int { return cmp.Compare(a.Name, b.Name) })
	c.object.Spec.Topology.Workers.MachineDeployments = append(handWritten, generated...)
	c.baselines.Store(c.object)
}

// copyGenerated copies the generated entries of a list, but for those whose names a hand-written one has taken.
func copyGenerated(list, handWritten []entry) (generated []entry) {
	taken := entries.ByName(handWritten)
	for name, e := range entries.ByName(list) {
		if _, isTaken := taken[name]; entries.Pool(e) != "" && !isTaken {
			generated = append(generated, *e.DeepCopy())
		}
	}
	return generated
}

// editsPools reports whether the write changes anything that the pools' entries depend on.
func (c *change) editsPools() bool {
	if c.isNew() || c.missedWrite {
		return true
	}
	samePlacement := reflect.DeepEqual(c.old.Layout.Placement, c.next.Layout.Placement)
	sameEvacuations := slices.Equal(c.old.Layout.Evacuated, c.next.Layout.Evacuated) &&
		slices.Equal(c.old.Terms.KeepingWorkers(), c.next.Terms.KeepingWorkers())
	return !samePlacement || !sameEvacuations || !slices.Equal(handWrittenNames(c.old), handWrittenNames(c.next))
}

func handWrittenNames(s *cluster.State) (names []string) {
	for _, e := range s.Entries() {
		if entries.Pool(e) == "" {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names
}

// poolInput is one pool with all that the pool engine needs of it.
type poolInput struct {
	*api.WorkerPool
	// wanted are the entries that it is to have at rest, and stored those that it is responsible for now.
	wanted []wantedEntry
	stored []pool.EntryState
}

// wantedEntry is the entry that a pool wants in one domain.
type wantedEntry struct{ name, domain string }

func (p poolInput) wants(e pool.EntryState) bool {
	return slices.Contains(p.wanted, wantedEntry{e.Name, e.Domain})
}

// stepPools takes each pool one step through the pool engine, and returns their entries.
func (c *change) stepPools(ctx context.Context, handWritten []entry) (generated []entry) {
	at, wanted := c.moment(), c.wantedEntries()
	stored := c.assignEntries(wanted, entries.ByName(handWritten))
	if at.Advance {
		c.addProbes(stored)
	}
	baselines := evacuation.Baselines{}
	for i := range c.next.Layout.WorkerPools {
		declared := &c.next.Layout.WorkerPools[i]
		p := poolInput{WorkerPool: declared, wanted: wanted[declared.Name], stored: stored[declared.Name]}
		for i := range p.stored {
			p.stored[i].Manual = c.isManual(declared, p.stored[i])
			p.stored[i].AwaitsTurn = c.awaitsTurn(declared, p.stored[i], at)
			p.stored[i].AwaitsSchedule = c.awaitsSchedule(declared, p.stored[i])
			p.stored[i].AwaitsVolumes = !p.wants(p.stored[i]) && c.awaitsVolumes(p.stored[i])
		}

		want, baseline := c.want(p, c.baselineOf(p))
		result := pool.Step(want, p.stored, at)
		result.Waits = append(result.Waits, c.removalWaits(p, result.Superfluous, at)...)
		if len(baseline) > 0 {
			maps.Copy(c.ownMachines, c.ownMachinesOf(declared, baseline))
		}

		if baseline = c.nextBaseline(p, baseline, result, at); len(baseline) > 0 {
			baselines[p.Name] = baseline
		}
		for _, state := range result.Entries {
			generated = append(generated, c.generateEntry(ctx, declared, state))
		}
		if result.Moving() || len(result.Waits) > 0 {
			c.out.Pools = append(c.out.Pools, Pool{Name: p.Name, Result: result})
		}
		if c.edited {
			c.warnOfLosses(declared, result.Losses)
			c.checkManualDomains(p)
			c.checkStaysManual(p)
		}
	}
	c.baselines = baselines
	return generated
}

// wantedEntries lists the entries that each pool is to have at rest, by the pool's name.
func (c *change) wantedEntries() map[string][]wantedEntry {
	l, byPool := c.next.Layout, map[string][]wantedEntry{}
	for i := range l.WorkerPools {
		p := &l.WorkerPools[i]
		var wanted, present []wantedEntry
		for _, domain := range l.PoolDomains(p) {
			w := wantedEntry{placement.EntryName(p, domain), domain}
			wanted = append(wanted, w)
			if isActiveIn(c.previous[w.name], p) {
				present = append(present, w)
			}
		}
		// A pool whose domains are all evacuated stays where it is, and does not return to one that it has left.
		if l.IsStranded(p) && len(present) > 0 {
			wanted = present
		}
		byPool[p.Name] = wanted
	}
	return byPool
}

// assignEntries gives each previous entry to the pool that must look after its Machines, by the pool's name.
// An entry belongs to its pool and its domain: having its name gives no other a right to it.
func (c *change) assignEntries(wanted map[string][]wantedEntry, handWritten map[string]entry) map[string][]pool.EntryState {
	type claim struct{ pool, domain string }
	claims := map[string]claim{}
	for name, list := range wanted {
		for _, w := range list {
			claims[w.name] = claim{name, w.domain}
		}
	}
	byPool := map[string][]pool.EntryState{}
	for _, name := range slices.Sorted(maps.Keys(c.previous)) {
		if _, stays := handWritten[name]; stays {
			continue
		}
		e := c.previous[name]
		state, responsible := c.live.Entry(e), c.next.ResponsiblePool(e)
		state.Domain = c.old.Domain(e)
		by, claimed := claims[name]
		rightful := by.domain == state.Domain && (responsible == nil || responsible.Name == by.pool)
		switch {
		case claimed && rightful:
			byPool[by.pool] = append(byPool[by.pool], state)
		case claimed && state.Live.Machines > 0:
			c.refuseClash(by.pool, by.domain, state, responsible)
		case !claimed && responsible != nil && !c.goesWithDomain(state):
			byPool[responsible.Name] = append(byPool[responsible.Name], state)
		}
	}
	return byPool
}

// goesWithDomain reports whether an entry that has no share is empty, and its domain is being removed.
func (c *change) goesWithDomain(e pool.EntryState) bool {
	return e.HasNoShare() && e.Live.Machines == 0 && isRemoved(e.Domain, c.old, c.next)
}

func isRemoved(domain string, old, next *cluster.State) bool {
	return old.Layout.Domain(domain) != nil && next.Layout.Domain(domain) == nil
}

// isActiveIn reports whether an entry is a pool's, and is not leaving.
func isActiveIn(e entry, p *api.WorkerPool) bool {
	return entries.Pool(e) == p.Name && !entries.IsLeaving(e)
}

// isReplaced reports whether a pool is responsible for an entry that is not its own for that domain, as after a replaces or a rename.
func isReplaced(p *api.WorkerPool, e pool.EntryState) bool {
	return e.Name != placement.EntryName(p, e.Domain)
}

// isManual reports whether an entry's Machines go only by name. An entry of a manual pool stays so when another pool replaces that.
func (c *change) isManual(p *api.WorkerPool, e pool.EntryState) bool {
	return c.next.IsManualPool(p) || isReplaced(p, e) && c.old.IsManual(c.previous[e.Name])
}
