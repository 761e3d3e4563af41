package pool

import "slices"

// nextSize returns how many Machines the entry is to have, and the bounds to store. They are the wanted ones, unless
// particular Machines need more room.
func (s *entryState) nextSize() (size int32, bounds Bounds) {
	size, bounds = s.wantedSize(), s.Wanted
	if s.Replacement.Machine != "" {
		bounds = Exactly(size)
	}
	size = max(size, s.protected())
	if s.mustNotGrow(size) {
		bounds.Max = size
	}
	least := max(bounds.Min, s.protected(), s.held(size))
	if s.DomainHeld { // the autoscaler removes Nodes that are not ready, or that are empty
		least = max(least, min(size, s.md.count(func(m Machine) bool { return m.stays() && m.State != Starting })))
	}
	return size, Bounds{Min: least, Max: max(least, bounds.Max)}
}

// mustNotGrow reports whether a replica that the autoscaler adds now could cost a Machine.
func (s *entryState) mustNotGrow(size int32) bool {
	empty := s.md.Replicas == 0 && len(s.md.Machines) == 0
	switch {
	case s.md.Unknown():
		return true // were it taken back, the MachineSet could not tell the new Machine from the others
	case s.Gate == Open:
		return empty && s.md.current() == nil // it is opened only to take up the new template, and a second one would find it open
	case s.Gate == Ungated:
		return false
	case empty && !s.md.Paused && s.Stored.Max == 0:
		return true // it has taken that up, and is yet to be paused again
	}
	// While it is unpaused for a moment, Cluster API would give the replica to the current MachineSet before held can follow.
	unpaused := !s.md.Paused && s.md.OnDelete && s.md.find(Machine.staysOutdated) != nil
	return unpaused || s.needsCurrentSet(size)
}

// wantedSize is what the pool or the autoscaler asks for, with the new Machine of a replacement.
func (s *entryState) wantedSize() int32 {
	if s.Replacement.Machine != "" {
		return s.surged(s.Wanted.Clamp(s.Replacement.Size))
	}
	return s.Wanted.Clamp(s.md.Replicas)
}

// protected is the size below which a manual entry would lose a Machine that is not marked.
func (s *entryState) protected() int32 {
	if !s.Manual {
		return 0
	}
	unmarked := s.md.count(Machine.staysUnnamed)
	if s.md.find(func(m Machine) bool { return m.staysUnnamed() && m.State != Available }) == nil {
		return unmarked
	}
	// A Machine that is yet to be made may exist by the time that the entry shrinks, and the unavailable one would go in its place.
	return unmarked + s.unmade()
}

// unmade is the number of Machines that Cluster API may yet make for the stored entry.
func (s *entryState) unmade() int32 {
	if s.md.Paused && s.md.OnDelete && s.md.Observed && !s.md.mixed() && !s.md.running().Current {
		return 0 // under OnDelete an outdated MachineSet makes none
	}
	return max(0, s.Stored.Max-int32(len(s.md.Machines)))
}

// held is the size below which Cluster API would, for now, delete other Machines than those that size gives up. It never asks for a new one.
func (s *entryState) held(size int32) int32 {
	present := min(s.md.Replicas, s.Stored.Max)
	outdated := s.md.find(Machine.staysOutdated) != nil
	var successors int32
	if s.needsNewTemplate() {
		successors = s.vacancies(size)
	}
	switch current := s.md.current(); {
	case s.md.Unknown():
		return present // a MachineSet takes a Machine that has no status for one that has no Node
	case len(s.markStandIns(size)) > 0:
		return present
	case s.Gate != Closed && s.md.Paused && s.md.mixed():
		return present // until it is unpaused, RollingUpdate would shrink its MachineSets in proportion
	case s.Gate != Closed:
		return 0
	case outdated && !s.md.Paused:
		return present // either strategy takes outdated Machines first
	case current == nil && successors > 0:
		return min(present, size) // it is about to be unpaused, and the autoscaler must not scale it down then
	case current != nil && current.Replicas+successors > 0 && slices.ContainsFunc(s.survivors(size), Machine.staysOutdated):
		// Even while it is paused, Cluster API deletes every outdated Machine once the current MachineSet has all the replicas.
		return min(present, current.Replicas+successors+1)
	}
	return 0
}

// survivors returns the Machines that an entry of this size keeps. It gives up those that are marked, then those that
// have no Node, then the stand-ins, then the unhealthy ones, and then the newest, whatever their templates.
func (s *entryState) survivors(size int32) []Machine {
	failed := s.neverJoined()
	machines := slices.DeleteFunc(slices.Clone(s.md.Machines), func(m Machine) bool { return !m.stays() || slices.Contains(failed, m.Name) })
	if s.md.OldestFirst {
		slices.Reverse(machines)
	}
	urgency := func(m Machine) int {
		return slices.Index([]bool{m.Marked && !m.staysUnnamed(), m.Marked, m.State == Starting, m.StandIn, m.Unhealthy, true}, true)
	}
	slices.SortStableFunc(machines, func(a, b Machine) int { return urgency(b) - urgency(a) })
	return machines[:min(len(machines), int(size))]
}

// vacancies is the number of Machines that an entry of this size is yet to make.
func (s *entryState) vacancies(size int32) int32 {
	return max(0, size-s.md.count(Machine.stays)+int32(len(s.neverJoined())))
}
