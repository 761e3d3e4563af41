package pool

import "slices"

// spare is how many machines the pool has beyond its targets. It is negative while the pool is short.
func (p *plan) spare() (spare remaining) {
	for _, s := range p.seats {
		counted := s.counted()
		spare.joined, spare.available = spare.joined+counted.joined-s.needed(), spare.available+counted.available-s.needed()
	}
	for _, slot := range p.leaving {
		kept := slot.keeping(slot.Asked())
		spare.joined, spare.available = spare.joined+kept.joined, spare.available+kept.available
	}
	return spare
}

// cancelUnmade gives up the part of a surplus that has no Node yet. Between edits a pool that is short
// keeps it, or else each Machine that a health check replaces would make the pool smaller.
func (p *plan) cancelUnmade() {
	if !p.retargeted && p.spare().joined < 0 {
		return
	}
	for i := range p.seats {
		s := &p.seats[i]
		s.held = max(s.share.Bounds.Max, min(s.held, s.slot.joined()))
	}
}

// whole reports whether every target is available.
func (p *plan) whole() bool {
	return !slices.ContainsFunc(p.seats, func(s seat) bool { return s.counted().available < s.needed() })
}

// release gives up the machines that the pool can do without. Leaving entries go only when every
// target is available, because a volume may tie a workload to one domain's new machines.
func (p *plan) release() {
	if p.whole() {
		p.dismissed = slices.DeleteFunc(slices.Clone(p.leaving), func(s Slot) bool { return s.AwaitsTurn })
		p.leaving = slices.DeleteFunc(slices.Clone(p.leaving), func(s Slot) bool { return !s.AwaitsTurn })
	}
	// A surplus with nothing available goes first, since it costs no available machine.
	for more := true; more; more = p.giveUp(true) || p.giveUp(false) {
		p.cancelUnmade()
	}
}

// giveUp lowers the first surplus that the pool can spare machines of, among those with or without an available one.
func (p *plan) giveUp(dead bool) bool {
	spare := p.spare()
	for i := range p.seats {
		s := &p.seats[i]
		// Machines that have a Node count even when they look dead: only the way to them may be down.
		n := min(s.surplus(), spare.joined)
		if !dead {
			n = min(n, spare.available, s.counted().available)
		} else if s.slot.Live.Available > 0 && spare.available < 0 {
			continue // in a surge it only counts as having none
		}
		if n > 0 && dead == (s.counted().available == 0) {
			s.held -= n
			return true
		}
	}
	return false
}
