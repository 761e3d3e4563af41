package pool

import (
	"maps"
	"slices"
)

// Before is what a pool had in each domain when an evacuation began, and so what it returns to.
type Before map[string]Holding

// Holding is what a pool had in one domain.
type Holding struct {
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
func (b Before) Shares() map[string]int32 {
	shares := make(map[string]int32, len(b))
	for domain, h := range b {
		shares[domain] = h.Share
	}
	return shares
}

// CountMade adds the Machines that a step asks of an autoscaled pool's domains, and forgets those that have gone again.
func (b Before) CountMade(have, next []Slot) Before {
	counted := maps.Clone(b)
	for _, slot := range next {
		var asked int32
		if i := slices.IndexFunc(have, func(s Slot) bool { return s.Entry == slot.Entry }); i >= 0 {
			asked = have[i].Asked()
		}
		if h, recorded := b[slot.Domain]; recorded {
			h.Made = Bounds{Max: max(asked, slot.Bounds.Min) - h.Machines}.Clamp(h.Made + max(0, slot.Bounds.Min-asked))
			counted[slot.Domain] = h
		}
	}
	return counted
}

// Return gives each domain a ceiling. asked holds their present sizes. Where a domain's Machines were given up, enough stand-ins stay to make up for them.
func (b Before) Return(asked map[string]int32) Before {
	domains := slices.Sorted(maps.Keys(b))
	var size int32
	own, limits := make([]int32, len(domains)), make([]int32, len(domains))
	for i, domain := range domains {
		size, own[i], limits[i] = size+b[domain].Machines, max(0, asked[domain]-b[domain].Made), asked[domain]
	}
	next := maps.Clone(b)
	for i, ceiling := range Fill(size, own, limits, slices.Repeat([]int32{1}, len(domains))) {
		h := b[domains[i]]
		h.Ceiling = &ceiling
		next[domains[i]] = h
	}
	return next
}

// HasCeilings reports whether kept Machines are returning to an autoscaled pool.
func (b Before) HasCeilings() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b)), func(h Holding) bool { return h.Ceiling != nil })
}

// WithoutCeilings returns a copy that leaves the sizes to the autoscaler again.
func (b Before) WithoutCeilings() Before {
	next := make(Before, len(b))
	for domain, h := range b {
		h.Ceiling = nil
		next[domain] = h
	}
	return next
}
