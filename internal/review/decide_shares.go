package review

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// want splits a pool's size over its domains. It returns the baseline too, whose ceilings an edit may have raised.
func (c *change) want(p poolInput, baseline pool.Baseline) (pool.Want, pool.Baseline) {
	shares := c.shares(p, baseline)
	if c.edited {
		baseline = baseline.MakeRoom(shares, p.newlyReplacedSize()+p.unrecordedSize(baseline))
	}
	for i, share := range shares {
		if c.ceilingsWait(baseline) {
			shares[i].Bounds.Min = share.Bounds.Clamp(baseline[share.Domain].Machines) // the Nodes that have returned are empty
		} else {
			shares[i].Bounds.Max = baseline.Maximum(share)
		}
	}
	return pool.Want{
		Shares: shares, Autoscaled: p.Autoscaling != nil, SpillAfter: time.Duration(p.SpillOverAfterSeconds) * time.Second, KeptDomains: c.keptDomains(),
		Closed: c.next.Closure.IsClosed(),
	}, baseline
}

// unrecordedSize is what the pool asks for in the domains that its baseline lacks, as after a write that missed the webhook.
func (p poolInput) unrecordedSize(baseline pool.Baseline) (n int32) {
	for domain, asked := range p.askedByDomain() {
		if _, recorded := baseline[domain]; !recorded {
			n += asked
		}
	}
	return n
}

// newlyReplacedSize is what the entries ask for that the pool takes over in this write.
func (p poolInput) newlyReplacedSize() (n int32) {
	for _, e := range p.stored {
		if e.Origin != p.Name {
			n += e.Asked()
		}
	}
	return n
}

func (c *change) shares(p poolInput, baseline pool.Baseline) []pool.Share {
	var domains []string
	present := map[string]int32{}
	for _, w := range p.wanted {
		domains, present[w.domain] = append(domains, w.domain), c.presentShare(p, w)
	}
	weights := c.weights(p.WorkerPool, domains)
	maximums := placement.SplitByWeight(maxSize(p.WorkerPool, len(domains)), weights, c.seed(p.WorkerPool), present)
	if len(baseline) > 0 {
		maximums = c.keepBaselineShares(p.WorkerPool, maximums, baseline)
	}
	minimums := maximums
	if p.Autoscaling != nil {
		// The minimum's remainder follows the maximum's, so no domain's minimum exceeds its maximum.
		minimums = placement.SplitByWeight(p.Autoscaling.Min, weights, c.seed(p.WorkerPool), maximums)
	}

	hasKeptWorkers := slices.ContainsFunc(p.stored, func(e pool.EntryState) bool {
		return c.next.Terms.KeepsWorkers(e.Domain) && !slices.Contains(domains, e.Domain) && e.Asked() > 0
	})
	shares := make([]pool.Share, len(p.wanted))
	for i, w := range p.wanted {
		bounds := engine.Bounds{Min: minimums[w.domain], Max: maximums[w.domain]}
		if hasKeptWorkers {
			// The autoscaler counts on kept Nodes that work, and would remove as many elsewhere.
			bounds.Min = bounds.Clamp(baseline[w.domain].Machines + baseline[w.domain].Made)
		}
		shares[i] = pool.Share{Entry: w.name, Domain: w.domain, Weight: weights[w.domain], Bounds: bounds}
	}
	return shares
}

// seed decides which domains get a pool's remainder. It leaves the namespace out, so that a manifest without one can be planned.
func (c *change) seed(p *api.WorkerPool) string { return c.object.Name + "/" + p.Name }

func (c *change) weights(p *api.WorkerPool, domains []string) map[string]int32 {
	weights := make(map[string]int32, len(domains))
	for _, domain := range domains {
		weights[domain] = placement.Weight(p, domain, c.next.Layout.Domain(domain))
	}
	if slices.Max(slices.Collect(maps.Values(weights))) == 0 {
		for domain := range weights {
			weights[domain] = placement.DefaultWeight // the standbys are all that is left
		}
	}
	return weights
}

// maxSize is the most Machines that a pool has at rest, over this many domains.
func maxSize(p *api.WorkerPool, domains int) int32 {
	return ptr.Deref(p.Replicas, 0) + ptr.Deref(p.ReplicasPerDomain, 0)*int32(domains) + ptr.Deref(p.Autoscaling, api.Autoscaling{}).Max
}

// presentShare returns what a pool has in a domain as its own, which decides where the remainder of its size stays.
// Neither the autoscaler nor a spill may move that.
func (c *change) presentShare(p poolInput, w wantedEntry) int32 {
	if c.isNew() {
		// A copy of another Cluster keeps that one's remainder.
		i := slices.IndexFunc(c.sent, func(e entry) bool { return e.Name == w.name })
		if i < 0 {
			return 0
		}
		return entries.SizeOf(c.sent[i], nil).Bounds.Max
	}
	i := slices.IndexFunc(p.stored, func(e pool.EntryState) bool { return e.Name == w.name })
	if i < 0 {
		// The entry may be getting another name.
		i = slices.IndexFunc(p.stored, func(e pool.EntryState) bool { return e.Domain == w.domain && e.Origin == p.Name && !e.HasNoShare() })
	}
	if i < 0 {
		return 0
	}
	e := p.stored[i]
	unmarked := e.Live.Machines - e.Live.Marked
	switch {
	case p.Autoscaling != nil && e.Autoscaled && e.Bounds.Max > 0:
		return e.Bounds.Max
	case e.Manual && c.edited && e.HasNoShare():
		return unmarked
	case e.Manual && c.edited && e.Live.Marked > 0:
		return min(e.Asked(), unmarked) // a pool that shrinks does so where the user has marked Machines
	case e.Phase == pool.Surplus && !c.edited:
		return e.Target - e.Spill.Extra
	}
	return e.Asked() - e.Spill.Extra
}
