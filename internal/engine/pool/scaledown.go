package pool

// mayScaleDown reports whether the Machines that the step counts on are sure to stay. Until Cluster API has seen the stored
// entries, it may still carry out an earlier write that deletes some. A pool at rest that only gets smaller counts on none.
func (p *planner) mayScaleDown() bool {
	return p.at.Seen || p.onlyShrinks() && !p.at.Halted
}

func (p *planner) onlyShrinks() bool {
	grows := p.anyDomain(func(d domainState) bool { return d.target > d.stored.Asked() })
	return !p.wasMoving && len(p.leaving) == 0 && !grows
}

// scaleDown gives up the Machines that the pool can do without.
func (p *planner) scaleDown() {
	spillReturns := p.anyDomain(func(d domainState) bool { return d.stored.Spill.Extra > d.share.spill.Extra })
	keepsSurplus := p.closed && (spillReturns || !p.onlyShrinks())
	// Leaving entries go only when every target is available, because a volume may tie a workload to one domain's new Machines.
	if p.targetsAvailable() {
		p.removeLeaving()
	}
	for {
		p.cancelUnjoinedSurplus()
		d, n := p.nextSurplus()
		if d == nil {
			return
		}
		if keepsSurplus {
			p.awaitsSchedule = true
			return
		}
		d.limit -= n
	}
}

func (p *planner) targetsAvailable() bool {
	return !p.anyDomain(func(d domainState) bool { return d.reliable().available < d.needed() })
}

func (p *planner) removeLeaving() {
	var waiting []EntryState
	for _, e := range p.leaving {
		isDue := !e.AwaitsTurn && !e.AwaitsSchedule
		if isDue {
			p.superfluous = append(p.superfluous, e.Name)
		}
		p.awaitsSchedule = p.awaitsSchedule || e.AwaitsSchedule
		if !isDue || e.AwaitsVolumes {
			waiting = append(waiting, e)
		} else {
			p.removed = append(p.removed, e)
		}
	}
	p.leaving = waiting
}

// cancelUnjoinedSurplus gives up the part of a surplus that has no Node yet. Between edits a pool that is short
// keeps it, or else each Machine that a health check replaces would make the pool smaller.
func (p *planner) cancelUnjoinedSurplus() {
	if !p.targetsChanged && p.spare().joined < 0 {
		return
	}
	for i := range p.domains {
		d := &p.domains[i]
		d.limit = max(d.share.Bounds.Max, min(d.limit, d.stored.joined()))
	}
}

// nextSurplus returns a domain whose surplus can be lowered now, and by how much. It returns nil if there is none.
func (p *planner) nextSurplus() (*domainState, int32) {
	// Machines that have a Node count even when they look dead, since only the way to them may be down.
	spare := p.spare()

	// A surplus with nothing available goes first, since it costs no available Machine.
	for i := range p.domains {
		d := &p.domains[i]
		// During a surge an entry may count as having no available Machine although it has some.
		mayCostAvailable := d.stored.Live.Available > 0 && spare.available < 0
		n := min(d.surplus(), spare.joined)
		if n > 0 && d.reliable().available == 0 && !mayCostAvailable {
			return d, n
		}
	}
	for i := range p.domains {
		d := &p.domains[i]
		if n := min(d.surplus(), spare.joined, spare.available, d.reliable().available); n > 0 {
			return d, n
		}
	}
	return nil, 0
}

// spare is how many Machines the pool has beyond its targets. It is negative while the pool is short.
func (p *planner) spare() (spare counts) {
	for _, d := range p.domains {
		reliable := d.reliable()
		spare.joined += reliable.joined - d.needed()
		spare.available += reliable.available - d.needed()
	}
	for _, e := range p.leaving {
		left := e.leftAt(e.Asked())
		spare.joined += left.joined
		spare.available += left.available
	}
	return spare
}
