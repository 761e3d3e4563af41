package prepare

import (
	"maps"
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// isDisplaced reports whether a pool makes up for one of its domains that is evacuated.
func (c *change) isDisplaced(p *api.WorkerPool) bool {
	return p.ReplicasPerDomain == nil && slices.ContainsFunc(c.next.Layout.ListedDomains(p), c.next.Layout.IsEvacuated)
}

// before returns what a pool had when its evacuation began. It is empty between evacuations.
func (c *change) before(p *api.WorkerPool, places []place, have []pool.EntryState) pool.Baseline {
	if p.ReplicasPerDomain != nil {
		return nil
	}
	hasPlace := func(s pool.EntryState) bool { return slices.Contains(places, place{s.Name, s.Domain}) }
	leaves := slices.ContainsFunc(have, func(s pool.EntryState) bool {
		return !s.HasNoShare() && !hasPlace(s) && c.next.Layout.IsEvacuated(s.Domain)
	})
	before := c.shares[p.Name]
	if len(before) == 0 {
		before = c.record(p, have, leaves)
	}
	if c.isDisplaced(p) || p.Autoscaling == nil {
		return before.WithoutCeilings()
	}
	if !slices.ContainsFunc(c.next.Layout.ListedDomains(p), c.storedTerms.KeepsWorkers) {
		return before
	}
	asked := map[string]int32{}
	for _, s := range have {
		if hasPlace(s) {
			asked[s.Domain] = s.Asked()
		}
	}
	return before.WithCeilings(asked)
}

// record notes what a pool has as it leaves a domain. If it has left already, only the Machines that it has kept there still tell.
func (c *change) record(p *api.WorkerPool, have []pool.EntryState, leaves bool) pool.Baseline {
	before := pool.Baseline{}
	for _, s := range have {
		isKept := s.HasNoShare() && c.old.Layout.IsEvacuated(s.Domain)
		tells := isKept || leaves && !s.HasNoShare()
		if isReplaced(p, s) || !tells {
			continue
		}
		h := pool.DomainBaseline{Share: c.holding(p, place{s.Name, s.Domain}, have)}
		if p.Autoscaling != nil {
			h.Machines = max(0, s.Asked()-s.Spill.Extra)
		}
		before[s.Domain] = h
	}
	return before
}

// aroundHome turns the shares that a pool would have by their weights alone into those that take no Machine which was there before.
// Its home is what it would have with no domain evacuated.
func (c *change) aroundHome(p *api.WorkerPool, byWeight map[string]int32, before pool.Baseline) map[string]int32 {
	total := largest(p, 0)
	home := placement.SplitByWeight(total, c.weights(p, c.next.Layout.ListedDomains(p)), c.seed(p), before.Shares())
	for domain := range home {
		h, recorded := before[domain]
		switch {
		case !recorded && c.isDisplaced(p):
			home[domain] = min(home[domain], byWeight[domain])
		case recorded && p.Autoscaling != nil:
			c.own[placement.EntryName(p, domain)] = h.Machines
		case recorded:
			c.own[placement.EntryName(p, domain)] = home[domain]
		}
	}
	domains := slices.Sorted(maps.Keys(byWeight))
	from, limits := make([]int32, len(domains)), make([]int32, len(domains))
	for i, domain := range domains {
		from[i], limits[i] = home[domain], max(home[domain], byWeight[domain])
	}
	shares := make(map[string]int32, len(domains))
	for i, share := range pool.Fill(total, from, limits, slices.Repeat([]int32{1}, len(domains))) {
		shares[domains[i]] = share
	}
	return shares
}

// remember returns what is to be stored of before. Once a pool is back and at rest its ceilings go, and in a later step the rest.
func (c *change) remember(p *api.WorkerPool, before pool.Baseline, have []pool.EntryState, step pool.Result, at engine.Moment) pool.Baseline {
	unsettled := func(s pool.EntryState) bool {
		tooLarge := s.RaisedTo > 0 || s.Live.Replicas > s.Bounds.Max || s.Live.Machines > s.Asked()
		return s.Phase != pool.Kept && (s.Phase != pool.Steady || tooLarge && !s.Manual)
	}
	switch {
	case c.isDisplaced(p) && p.Autoscaling != nil:
		return before.CountMade(have, step.Entries)
	case c.isDisplaced(p) || !at.Advance || !at.Seen || step.Moving() || slices.ContainsFunc(have, unsettled):
		return before
	case before.HasCeilings():
		return before.WithoutCeilings()
	}
	return nil
}
