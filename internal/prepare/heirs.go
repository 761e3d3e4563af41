package prepare

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// heir returns the pool that has to make up for a previous entry before it may go, or nil.
func (c *change) heir(e entry) *api.WorkerPool {
	l := c.next.Layout
	if p := l.Pool(entries.Pool(e)); p != nil {
		return p
	}
	names := []string{cmp.Or(entries.Pool(e), e.Name)}
	if entries.IsLeaving(e) {
		names = append(names, e.Name) // it may have been hand-written, and the user knows it by this name
	}
	for _, name := range names {
		if i := slices.IndexFunc(l.WorkerPools, func(p api.WorkerPool) bool { return slices.Contains(words.Names(p.Replaces), name) }); i >= 0 {
			return &l.WorkerPools[i]
		}
	}
	return nil
}

// assign gives each previous entry to the pool that must look after its machines, and returns the slots
// by the pool's name. An entry belongs to its pool and its domain: having its name gives no other a right to it.
func (c *change) assign(places map[string][]place, handWritten map[string]entry) map[string][]pool.EntryState {
	type claimant struct{ pool, domain string }
	claimants := map[string]claimant{}
	for name, list := range places {
		for _, at := range list {
			claimants[at.entry] = claimant{name, at.domain}
		}
	}
	slots := map[string][]pool.EntryState{}
	for _, name := range slices.Sorted(maps.Keys(c.previous)) {
		if _, stays := handWritten[name]; stays {
			continue
		}
		e := c.previous[name]
		slot, heir := c.live.Entry(e), c.heir(e)
		slot.Domain = c.old.Domain(e)
		switch by, claimed := claimants[name]; {
		case claimed && by.domain == slot.Domain && (heir == nil || heir.Name == by.pool):
			slots[by.pool] = append(slots[by.pool], slot)
		case claimed:
			c.verdict.Destructive = true
			if slot.Live.Machines > 0 {
				c.refuseClash(by.pool, by.domain, slot, heir)
			}
		case heir != nil && !c.abandoned(slot):
			slots[heir.Name] = append(slots[heir.Name], slot)
		}
	}
	return slots
}

// abandoned reports whether a leaving entry is empty and its domain is being removed.
func (c *change) abandoned(slot pool.EntryState) bool {
	return slot.HasNoShare() && slot.Live.Machines == 0 && c.old.Layout.Domain(slot.Domain) != nil && c.next.Layout.Domain(slot.Domain) == nil
}

func (c *change) refuseClash(name, domain string, slot pool.EntryState, heir *api.WorkerPool) {
	machines, wayOut := words.Count(slot.Live.Machines, "Machine")+" in "+cmp.Or(slot.Domain, "no domain"), "give the pool another name"
	if named := placement.PerDomain(c.next.Layout.Pool(name), domain).Entry != ""; named && slot.Origin == slot.Name && slot.Domain != domain {
		c.refuse(refusal.NotAdoptable.Invalid(placement.PoolPath(name).Child("perDomain").Key(domain).Child("entry"), slot.Name,
			"the entry has %s, so adopting it for %s would replace them; name it under its own domain, or in replaces", machines, domain))
		return
	} else if named {
		wayOut = "give it another in perDomain"
	}
	if heir != nil && (heir.Name != name || slot.HasNoShare()) {
		wayOut += ", or make this edit once the pool " + heir.Name + " has replaced them"
	}
	c.refuse(refusal.NameClash.Invalid(placement.PoolPath(name), slot.Name,
		"the pool's entry for %s would take the name of an entry that has %s; %s", domain, machines, wayOut))
}
