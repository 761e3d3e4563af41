package pool

import (
	"maps"
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Baseline is what a pool had in each domain when an evacuation began, and so what it returns to.
type Baseline map[string]DomainBaseline

// DomainBaseline is what a pool had in one domain.
type DomainBaseline struct {
	// Share is its size there, or under the autoscaler its maximum.
	Share int32 `json:"share"`
	// Machines is the size that the autoscaler had chosen, and Made what the evacuation has added to that since.
	Machines int32 `json:"machines,omitempty"`
	Made     int32 `json:"made,omitempty"`
	// Ceiling, while kept Machines return, is the size without those that were made. The autoscaler would
	// rather remove the Machines that return, since their Nodes are empty.
	Ceiling *int32 `json:"ceiling,omitempty"`
}

// Shares returns the recorded shares by domain.
func (b Baseline) Shares() map[string]int32 {
	shares := make(map[string]int32, len(b))
	for domain, d := range b {
		shares[domain] = d.Share
	}
	return shares
}

// CountMade adds the Machines that a step asks of an autoscaled pool's domains, and forgets those that have gone again.
func (b Baseline) CountMade(stored, next []EntryState) Baseline {
	counted := maps.Clone(b)
	for _, e := range next {
		var asked int32
		if i := slices.IndexFunc(stored, func(s EntryState) bool { return s.Name == e.Name }); i >= 0 {
			asked = stored[i].Asked()
		}
		if d, recorded := b[e.Domain]; recorded {
			added, beyondBaseline := max(0, e.Bounds.Min-asked), max(asked, e.Bounds.Min)-d.Machines
			d.Made = engine.Bounds{Max: beyondBaseline}.Clamp(d.Made + added)
			counted[e.Domain] = d
		}
	}
	return counted
}

// WithCeilings gives each domain a ceiling, or raises the one that it has by what the autoscaler has added. asked holds the domains' present sizes.
// Where a domain's Machines were given up, enough stand-ins stay to make up for them.
func (b Baseline) WithCeilings(asked map[string]int32) Baseline {
	domains := slices.Sorted(maps.Keys(b))
	var size int32
	own, limits := make([]int32, len(domains)), make([]int32, len(domains))
	for i, domain := range domains {
		size += b[domain].Machines
		own[i], limits[i] = max(0, asked[domain]-b[domain].Made), asked[domain]
	}
	next := maps.Clone(b)
	for i, ceiling := range FillEvenly(size, own, limits) {
		d := b[domains[i]]
		if d.Ceiling != nil {
			ceiling = max(own[i], *d.Ceiling)
		}
		d.Ceiling = &ceiling
		next[domains[i]] = d
	}
	return next
}

// HasCeilings reports whether kept Machines are returning to an autoscaled pool.
func (b Baseline) HasCeilings() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b)), func(d DomainBaseline) bool { return d.Ceiling != nil })
}

// WithoutCeilings returns a copy that leaves the sizes to the autoscaler again.
func (b Baseline) WithoutCeilings() Baseline {
	next := make(Baseline, len(b))
	for domain, d := range b {
		d.Ceiling = nil
		next[domain] = d
	}
	return next
}

// Maximum returns the most Machines that a share may have, under its domain's ceiling if it has one.
func (b Baseline) Maximum(share Share) int32 {
	if ceiling := b[share.Domain].Ceiling; ceiling != nil {
		return share.Bounds.Clamp(*ceiling)
	}
	return share.Bounds.Max
}

// MakeRoom raises the ceilings where an edit would otherwise leave the pool no room for its size. That happens when the edit takes
// away a domain or a part of its share, or has the pool replace other entries. added counts the Machines that no ceiling covers.
func (b Baseline) MakeRoom(shares []Share, added int32) Baseline {
	if !b.HasCeilings() {
		return b
	}
	size := added
	for _, d := range b {
		if d.Ceiling != nil {
			size += *d.Ceiling
		}
	}
	var room int32
	maximums, limits := make([]int32, len(shares)), make([]int32, len(shares))
	for i, share := range shares {
		maximums[i], limits[i] = b.Maximum(share), share.Bounds.Max
		room += maximums[i]
	}
	if room >= size {
		return b
	}
	ceilings := map[string]int32{}
	for i, ceiling := range FillEvenly(size, maximums, limits) {
		ceilings[shares[i].Domain] = ceiling
	}
	next := make(Baseline, len(b))
	for domain, d := range b {
		d.Ceiling = new(ceilings[domain])
		next[domain] = d
	}
	return next
}

// WithMachines is for a pool that had a fixed size, and is autoscaled from now on. machines holds what each domain would have
// without the evacuation, and asked what it has.
func (b Baseline) WithMachines(machines, asked map[string]int32) Baseline {
	next := make(Baseline, len(b))
	for domain, d := range b {
		d.Machines, d.Made = machines[domain], max(0, asked[domain]-machines[domain])
		next[domain] = d
	}
	return next
}

// WithAdded is for an autoscaled pool that takes over entries with this many Machines. They count toward the size that it returns to.
func (b Baseline) WithAdded(machines int32) Baseline {
	if machines == 0 {
		return b
	}
	domains := slices.Sorted(maps.Keys(b))
	size, own, limits := machines, make([]int32, len(domains)), make([]int32, len(domains))
	for i, domain := range domains {
		size += b[domain].Machines
		own[i], limits[i] = b[domain].Machines, max(b[domain].Machines, b[domain].Share)
	}
	next := maps.Clone(b)
	for i, n := range FillEvenly(size, own, limits) {
		d := b[domains[i]]
		d.Machines = n
		next[domains[i]] = d
	}
	return next
}
