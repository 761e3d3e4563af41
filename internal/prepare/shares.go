package prepare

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

// A place is a domain in which a pool wants an entry.
type place struct{ entry, domain string }

// places lists each pool's places, by the pool's name.
func (c *change) places() map[string][]place {
	l, all := c.next.Layout, map[string][]place{}
	for i, p := range l.WorkerPools {
		var places []place
		for _, domain := range l.PoolDomains(&l.WorkerPools[i]) {
			places = append(places, place{placement.EntryName(&p, domain), domain})
		}
		if p.ReplicasPerDomain == nil && l.IsEvacuated(places[0].domain) {
			places = c.whereItIs(p.Name, places)
		}
		all[p.Name] = places
	}
	return all
}

// whereItIs is for a pool whose domains are all evacuated. It does not return to one that it has left.
func (c *change) whereItIs(name string, places []place) []place {
	present := slices.DeleteFunc(slices.Clone(places), func(at place) bool {
		e := c.previous[at.entry]
		return entries.Pool(e) != name || entries.IsLeaving(e)
	})
	if len(present) == 0 {
		return places
	}
	return present
}

// want splits a pool's size over its places. copied holds the generated entries that came with the
// write, from which a copy of another Cluster takes its remainder.
func (c *change) want(p *api.WorkerPool, places []place, have []pool.EntryState, copied map[string]entry, before pool.Baseline) pool.Want {
	var domains []string
	current := map[string]int32{}
	for _, at := range places {
		domains, current[at.domain] = append(domains, at.domain), c.holding(p, at, have)
		if c.isNew() {
			current[at.domain] = entries.SizeOf(copied[at.entry], nil).Bounds.Max
		}
	}
	weights, total := c.weights(p, domains), largest(p, len(places))
	most := placement.SplitByWeight(total, weights, c.seed(p), current)
	if len(before) > 0 {
		most = c.aroundHome(p, most, before)
	}
	least := most
	if p.Autoscaling != nil {
		// The minimum's remainder follows the maximum's, so no domain's minimum exceeds its maximum.
		least = placement.SplitByWeight(p.Autoscaling.Min, weights, c.seed(p), most)
	}
	want := pool.Want{Autoscaled: p.Autoscaling != nil, SpillAfter: time.Duration(p.SpillOverAfterSeconds) * time.Second, KeptDomains: c.kept()}
	keeps := slices.ContainsFunc(have, func(s pool.EntryState) bool {
		return c.terms.KeepsWorkers(s.Domain) && !slices.Contains(domains, s.Domain) && s.Asked() > 0
	})
	for _, at := range places {
		bounds, h := engine.Bounds{Min: least[at.domain], Max: most[at.domain]}, before[at.domain]
		if keeps {
			// The autoscaler counts on kept Nodes that work, and would remove as many elsewhere.
			bounds.Min = bounds.Clamp(h.Machines + h.Made)
		}
		bounds.Max = bounds.Clamp(ptr.Deref(h.Ceiling, bounds.Max))
		want.Shares = append(want.Shares, pool.Share{Entry: at.entry, Domain: at.domain, Weight: weights[at.domain], Bounds: bounds})
	}
	return want
}

// seed leaves the namespace out, so that a manifest without one can be planned.
func (c *change) seed(p *api.WorkerPool) string { return c.next.Cluster.Name + "/" + p.Name }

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

// largest is the most machines that a pool has at rest, over this many domains.
func largest(p *api.WorkerPool, domains int) int32 {
	return ptr.Deref(p.Replicas, 0) + ptr.Deref(p.ReplicasPerDomain, 0)*int32(domains) + ptr.Deref(p.Autoscaling, api.Autoscaling{}).Max
}

// holding returns what a pool holds in a domain as its own, which decides where the remainder stays. Neither the
// autoscaler nor a spill may move that.
func (c *change) holding(p *api.WorkerPool, at place, have []pool.EntryState) int32 {
	i := slices.IndexFunc(have, func(s pool.EntryState) bool { return s.Name == at.entry })
	if i < 0 { // the entry may be getting another name
		i = slices.IndexFunc(have, func(s pool.EntryState) bool { return s.Domain == at.domain && s.Origin == p.Name && !s.HasNoShare() })
	}
	if i < 0 {
		return 0
	}
	switch slot := have[i]; {
	case p.Autoscaling != nil && slot.Autoscaled && slot.Bounds.Max > 0:
		return slot.Bounds.Max
	case slot.Manual && c.edited && slot.HasNoShare():
		return slot.Live.Machines - slot.Live.Marked
	case slot.Manual && c.edited && slot.Live.Marked > 0: // a pool that shrinks does so where the user has marked Machines
		return min(slot.Asked(), slot.Live.Machines-slot.Live.Marked)
	case slot.Phase == pool.Surplus && !c.edited:
		return slot.Target - slot.Spill.Extra
	default:
		return slot.Asked() - slot.Spill.Extra
	}
}
