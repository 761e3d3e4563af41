package prepare

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// A place is a domain in which a pool wants an entry.
type place struct{ entry, domain string }

// places lists each pool's places, by the pool's name.
func (c *change) places() map[string][]place {
	l, all := c.next.Layout, map[string][]place{}
	for i, p := range l.WorkerPools {
		var places []place
		for _, domain := range l.PoolDomains(&l.WorkerPools[i]) {
			places = append(places, place{placement.EntryName(p.Name, domain), domain})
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
func (c *change) want(p *api.WorkerPool, places []place, have []pool.Slot, copied map[string]entry) pool.Want {
	domains, current := make([]string, len(places)), map[string]int32{}
	for i, at := range places {
		domains[i] = at.domain
		if j := slices.IndexFunc(have, func(s pool.Slot) bool { return s.Entry == at.entry }); j >= 0 {
			current[at.domain] = have[j].Asked()
			if p.Autoscaling != nil {
				current[at.domain] = have[j].Bounds.Max // what the autoscaler does must not move the remainder
			}
		} else if c.isNew() {
			current[at.domain] = entries.SizeOf(copied[at.entry], nil).Bounds.Max
		}
	}

	// The namespace is left out, so that a manifest without one can be planned.
	seed := c.next.Cluster.Name + "/" + p.Name
	var least, most map[string]int32
	switch {
	case p.Autoscaling != nil:
		// The minimum's remainder follows the maximum's, so no domain's minimum exceeds its maximum.
		most = placement.Split(p.Autoscaling.Max, domains, seed, current)
		least = placement.Split(p.Autoscaling.Min, domains, seed, most)
	case p.Replicas != nil:
		most = placement.Split(*p.Replicas, domains, seed, current)
		least = most
	default:
		most = placement.Split(*p.ReplicasPerDomain*int32(len(domains)), domains, seed, nil)
		least = most
	}
	want := pool.Want{Autoscaled: p.Autoscaling != nil}
	for _, at := range places {
		want.Shares = append(want.Shares, pool.Share{Entry: at.entry, Domain: at.domain, Bounds: pool.Bounds{Min: least[at.domain], Max: most[at.domain]}})
	}
	return want
}
