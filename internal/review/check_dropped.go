package review

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkDroppedEntries finds the machines that go with no pool to make up for them. Beside a pool that looks
// like their replacement that is refused, and otherwise it is warned of.
func (c *change) checkDroppedEntries() {
	now, newPools := entries.ByName(c.next.Entries()), c.newPools()
	ofPool, unmarked := map[string]int32{}, map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(c.previous)) {
		before := c.previous[name]
		if e, stays := now[name]; stays {
			c.checkShrunk(before, e)
			continue
		}
		if c.next.ResponsiblePool(before) != nil {
			continue
		}
		switch n := c.live.CountOf(name); {
		case n == 0:
		case entries.Pool(before) != "":
			ofPool[entries.Pool(before)] += n
			if c.old.IsManual(before) {
				unmarked[entries.Pool(before)] = append(unmarked[entries.Pool(before)], c.unmarked(name)...)
			}
		case len(newPools) > 0:
			c.refuse(refusal.NotReplaced.Forbidden(placement.WorkerPath(name),
				"removing this entry beside the pool %s would delete its %s at once; add %s to the pool's replaces, or remove the entry in a write of its own",
				words.List(newPools), words.Count(n, "Machine"), name))
		default:
			c.warn("removing the MachineDeployment %s deletes its %s at once", name, words.Count(n, "Machine"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ofPool)) {
		if machines := words.Count(ofPool[name], "Machine"); len(newPools) > 0 {
			c.refuse(refusal.PoolRenamed.Forbidden(placement.PoolPath(name),
				"dropping this pool while adding %s would delete its %s at once; give the new pool replaces: %s, or drop this one in a write of its own",
				words.List(newPools), machines, name))
		} else if len(unmarked[name]) > 0 {
			c.refuseUnmarked(placement.PoolPath(name), "dropping this pool", unmarked[name])
		} else {
			c.warn("dropping the pool %s deletes its %s at once", name, machines)
		}
	}
}

// newPools lists the pools that this write adds, or that it has replace or adopt something more. A pool that
// takes back its own leaving entries is not one: that write reverts a rename.
func (c *change) newPools() []string {
	known := c.formerPools()
	for _, e := range c.next.Entries() {
		if entries.IsLeaving(c.previous[e.Name]) && !entries.IsLeaving(e) {
			known.Insert(entries.Pool(e))
		}
	}
	var names []string
	for _, p := range c.next.Layout.WorkerPools {
		if !known.Has(p.Name) || len(c.newlyReplaced(p.Name)) > 0 || c.namesNewEntry(&p) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (c *change) namesNewEntry(p *api.WorkerPool) bool {
	before := c.old.Layout.Pool(p.Name)
	return slices.ContainsFunc(p.PerDomain, func(d api.PoolDomain) bool {
		return d.Entry != "" && (before == nil || placement.PerDomain(before, d.Name).Entry != d.Entry)
	})
}

func (c *change) formerPools() sets.Set[string] {
	pools := sets.New[string]()
	for _, e := range c.previous {
		pools.Insert(entries.Pool(e))
	}
	return pools.Delete("")
}

// newlyReplaced lists the names that this write adds to a pool's replaces.
func (c *change) newlyReplaced(pool string) []string {
	names := words.Names(c.next.Layout.Pool(pool).Replaces)
	if before := c.old.Layout.Pool(pool); before != nil {
		return slices.DeleteFunc(names, sets.New(words.Names(before.Replaces)...).Has)
	}
	return names
}

// checkShrunk is for an entry that is hand-written after the write. If it was a pool's, it may not take
// machines from that pool.
func (c *change) checkShrunk(before, e entry) {
	if c.next.PoolOf(e) != nil {
		return
	}
	had := c.live.Entry(before)
	n := had.Remaining()
	switch size := c.next.Size(e); {
	case size.Sizing == entries.Fixed, size.Sizing == entries.Autoscaled && !had.Autoscaled:
		n -= min(n, size.Bounds.Max)
	case size.Sizing == entries.Unsized && !had.Autoscaled:
		n -= min(n, 1) // Cluster API's default, once replicas is removed
	default:
		n = 0
	}
	responsible := c.next.ResponsiblePool(before)
	takenFromPool := entries.Pool(before) != "" && responsible != nil
	switch was := c.old.Domain(before); {
	case takenFromPool && had.Live.Machines > 0 && (n > 0 || was != c.next.Domain(e)):
		c.refuse(refusal.NameClash.Invalid(placement.WorkerPath(e.Name), e.Name,
			"the pool %s still needs the %s of the entry of this name, in %s; give yours another name, or that domain and size",
			responsible.Name, words.Count(had.Live.Machines, "Machine"), cmp.Or(was, "no domain")))
	case n > had.Live.Marked && entries.Pool(before) != "" && c.old.IsManual(before):
		c.refuseUnmarked(placement.WorkerPath(e.Name), "this size", c.live.Unmarked(e.Name)[:n-had.Live.Marked])
	case n > 0:
		c.warn("this edit deletes %s of the MachineDeployment %s at once", words.Count(n, "Machine"), e.Name)
	}
}

// checkReplaces catches a misspelt replaces. The name of something that has long gone may stay.
func (c *change) checkReplaces() {
	byHand, known := sets.New(handWrittenNames(c.next)...), c.replaceableNames()
	// Finding the nearest name is slow, and a refusal shows only so many problems.
	const mostSuggestions = 25
	misspelt := 0
	for _, p := range c.next.Layout.WorkerPools {
		added := sets.New(c.newlyReplaced(p.Name)...)
		var declared []string
		for _, name := range words.Names(p.Replaces) {
			switch isOtherPool := name != p.Name && c.next.Layout.Pool(name) != nil; {
			case isOtherPool || byHand.Has(name):
				declared = append(declared, name)
			case !c.isNew() && added.Has(name) && (name == p.Name || !known.Has(name)) && misspelt < mostSuggestions:
				misspelt++
				c.refuse(refusal.InvalidPool.Invalid(placement.PoolPath(p.Name).Child("replaces"), name,
					"the Cluster has no hand-written entry and no other pool of this name; remove the name, or mend it: %s", words.OneOf(name, sets.List(known.Clone().Delete(p.Name)))))
			}
		}
		if len(declared) > 0 {
			c.warn("the pool %s replaces %s, which is still declared and so stays; once you remove it, it goes when the pool is available", p.Name, words.List(declared))
		}
	}
}

// replaceableNames are those of the stored pools and hand-written entries.
func (c *change) replaceableNames() sets.Set[string] {
	known := c.formerPools()
	for _, p := range c.old.Layout.WorkerPools {
		known.Insert(p.Name)
	}
	for _, e := range c.previous {
		if entries.Pool(e) == "" || entries.IsLeaving(e) {
			known.Insert(e.Name)
		}
	}
	return known
}

// warnOfLosses says how many Machines an edit takes from a pool, and where.
func (c *change) warnOfLosses(p *api.WorkerPool, losses []pool.Loss) {
	warn := func(format string, count func(pool.Loss) int32) {
		var where words.Tally
		for _, loss := range losses {
			where.Add(count(loss), loss.Domain)
		}
		if where.Total > 0 {
			c.warn(format, words.Count(where.Total, "Machine"), p.Name, where)
		}
	}
	warn("this edit deletes %s of the pool %s at once: %s", func(l pool.Loss) int32 { return l.AtOnce })
	warn("this edit deletes %s of the pool %s once new ones are available: %s", func(l pool.Loss) int32 { return l.Later })
	warn("this edit leaves %s too many in the pool %s, whose machineDeletion is Manual: %s; faultline status says how to mark those that may go",
		func(l pool.Loss) int32 { return l.Unmarked })
}

// refuseClash refuses a pool's entry that would take the name of another entry that has Machines.
func (c *change) refuseClash(name, domain string, taken pool.EntryState, responsible *api.WorkerPool) {
	machines := words.Count(taken.Live.Machines, "Machine") + " in " + cmp.Or(taken.Domain, "no domain")
	isNamed := placement.PerDomain(c.next.Layout.Pool(name), domain).Entry != ""
	if isHandWritten := taken.Origin == taken.Name; isNamed && isHandWritten && taken.Domain != domain {
		c.refuse(refusal.NotAdoptable.Invalid(placement.PoolPath(name).Child("perDomain").Key(domain).Child("entry"), taken.Name,
			"the entry has %s, so adopting it for %s would replace them; name it under its own domain, or in replaces", machines, domain))
		return
	}
	wayOut := "give the pool another name"
	if isNamed {
		wayOut = "give it another in perDomain"
	}
	if responsible != nil && (responsible.Name != name || taken.HasNoShare()) {
		wayOut += ", or make this edit once the pool " + responsible.Name + " has replaced them"
	}
	c.refuse(refusal.NameClash.Invalid(placement.PoolPath(name), taken.Name,
		"the pool's entry for %s would take the name of an entry that has %s; %s", domain, machines, wayOut))
}
