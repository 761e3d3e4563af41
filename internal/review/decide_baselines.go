package review

import (
	"maps"
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// makesUpForEvacuation reports whether one of a pool's domains is evacuated, so that its others have more than they would.
func (c *change) makesUpForEvacuation(p *api.WorkerPool) bool {
	return p.ReplicasPerDomain == nil && slices.ContainsFunc(c.next.Layout.ListedDomains(p), c.next.Layout.IsEvacuated)
}

// baselineOf returns what a pool had when its evacuation began. It is empty between evacuations.
func (c *change) baselineOf(p poolInput) pool.Baseline {
	if p.ReplicasPerDomain != nil {
		return nil
	}
	baseline := c.baselines[p.Name]
	if len(baseline) == 0 {
		baseline = c.recordBaseline(p)
	} else if was := c.old.Layout.Pool(p.Name); was != nil && was.Autoscaling == nil && p.Autoscaling != nil {
		// The size that the pool had until now is the one that it returns to, as if the autoscaler had chosen it.
		baseline = baseline.WithMachines(c.sharesWithoutEvacuation(p.WorkerPool, maxSize(was, 0), baseline), p.askedByDomain())
	}
	if c.edited && p.Autoscaling != nil {
		baseline = baseline.WithAdded(p.newlyReplacedSize())
	}
	if c.makesUpForEvacuation(p.WorkerPool) || p.Autoscaling == nil {
		return baseline.WithoutCeilings()
	}
	// An evacuation that has kept the workers ends in this write.
	if slices.ContainsFunc(c.next.Layout.ListedDomains(p.WorkerPool), c.old.Terms.KeepsWorkers) || c.ceilingsWait(baseline) {
		return baseline.WithCeilings(p.askedByDomain())
	}
	return baseline
}

// ceilingsWait reports whether a pool's ceilings are only recorded, since the schedule is closed. The autoscaler must be able to grow it meanwhile.
func (c *change) ceilingsWait(baseline pool.Baseline) bool {
	return c.next.Closure.IsClosed() && baseline.HasCeilings()
}

// askedByDomain returns the size of the pool's own entry in each domain, whether or not the pool stays there.
func (p poolInput) askedByDomain() map[string]int32 {
	asked := map[string]int32{}
	for _, e := range p.stored {
		if p.wants(e) || e.Origin == p.Name {
			asked[e.Domain] = max(asked[e.Domain], e.Asked())
		}
	}
	return asked
}

// recordBaseline notes what a pool has as it leaves an evacuated domain. If it has left already, only the Machines that it has kept there still tell.
func (c *change) recordBaseline(p poolInput) pool.Baseline {
	leavesNow := slices.ContainsFunc(p.stored, func(e pool.EntryState) bool {
		return !e.HasNoShare() && !p.wants(e) && c.next.Layout.IsEvacuated(e.Domain)
	})
	baseline := pool.Baseline{}
	for _, e := range p.stored {
		isLeftBehind := e.HasNoShare() && c.old.Layout.IsEvacuated(e.Domain) && slices.Contains(c.next.Layout.ListedDomains(p.WorkerPool), e.Domain)
		isUntouched := leavesNow && !e.HasNoShare()
		if isReplaced(p.WorkerPool, e) || !isLeftBehind && !isUntouched {
			continue
		}
		d := pool.DomainBaseline{Share: c.presentShare(p, wantedEntry{e.Name, e.Domain})}
		if p.Autoscaling != nil {
			d.Machines = max(0, e.Asked()-e.Spill.Extra)
		}
		baseline[e.Domain] = d
	}
	return baseline
}

// sharesWithoutEvacuation splits a size as the pool would with no domain evacuated.
func (c *change) sharesWithoutEvacuation(p *api.WorkerPool, size int32, baseline pool.Baseline) map[string]int32 {
	return placement.SplitByWeight(size, c.weights(p, c.next.Layout.ListedDomains(p)), c.seed(p), baseline.Shares())
}

// keepBaselineShares turns the shares that a pool would have by their weights alone into ones that take no
// Machine which was there before the evacuation.
func (c *change) keepBaselineShares(p *api.WorkerPool, byWeight map[string]int32, baseline pool.Baseline) map[string]int32 {
	size := maxSize(p, 0)
	usual := c.sharesWithoutEvacuation(p, size, baseline)
	domains := slices.Sorted(maps.Keys(byWeight))
	from, limits := make([]int32, len(domains)), make([]int32, len(domains))
	for i, domain := range domains {
		from[i] = usual[domain]
		if _, recorded := baseline[domain]; !recorded && c.makesUpForEvacuation(p) {
			from[i] = min(from[i], byWeight[domain]) // it had no Machine to keep
		}
		limits[i] = max(from[i], byWeight[domain])
	}
	shares := make(map[string]int32, len(domains))
	for i, share := range pool.FillEvenly(size, from, limits) {
		shares[domains[i]] = share
	}
	return shares
}

// ownMachinesOf returns how many of the Machines in a pool's entries stand in for no evacuated domain, by the entry's name.
func (c *change) ownMachinesOf(p *api.WorkerPool, baseline pool.Baseline) map[string]int32 {
	own := map[string]int32{}
	for domain, share := range c.sharesWithoutEvacuation(p, maxSize(p, 0), baseline) {
		d, recorded := baseline[domain]
		if !recorded {
			continue
		}
		if p.Autoscaling != nil {
			share = d.Machines
		}
		own[placement.EntryName(p, domain)] = share
	}
	return own
}

// nextBaseline returns what is to be stored of a baseline. Once a pool is back and at rest its ceilings go, and in a later step the rest.
func (c *change) nextBaseline(p poolInput, baseline pool.Baseline, result pool.Result, at engine.Moment) pool.Baseline {
	isUnsettled := func(e pool.EntryState) bool {
		tooLarge := e.RaisedTo > 0 || e.Live.Replicas > e.Bounds.Max || e.Live.Machines > e.Asked()
		return e.Phase != pool.Kept && (e.Phase != pool.Steady || tooLarge && !e.Manual)
	}
	isAtRest := at.Advance && at.Seen && !result.Moving() && !slices.ContainsFunc(p.stored, isUnsettled)
	switch evacuated := c.makesUpForEvacuation(p.WorkerPool); {
	case (evacuated || c.ceilingsWait(baseline)) && p.Autoscaling != nil:
		return baseline.CountMade(p.stored, result.Entries)
	case evacuated || !isAtRest:
		return baseline
	case baseline.HasCeilings():
		return baseline.WithoutCeilings()
	}
	return nil
}
