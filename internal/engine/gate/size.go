package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// nextSize returns how many Machines the entry is to have, and the bounds to store. Those are the wanted ones, unless
// that would cost the wrong Machine.
func (p *planner) nextSize() (size int32, bounds engine.Bounds) {
	size, bounds = p.wantedSize(), p.Wanted
	if p.Replacement.UnderWay() {
		bounds = engine.Exactly(size)
	}
	protected := max(p.protectedSize(), p.sizeUntilMarked())
	size = max(size, protected)
	if p.mustNotGrow(size) {
		bounds.Max = size
	}
	minimum := max(bounds.Min, protected, p.safeMinimum(size))
	if p.DomainHeld {
		// The autoscaler would remove the Nodes that are not ready, or that are empty.
		minimum = max(minimum, min(size, p.md.Count(engine.Machine.MayHaveNode)))
	}
	return size, engine.Bounds{Min: minimum, Max: max(minimum, bounds.Max)}
}

// wantedSize is what the pool or the autoscaler asks for, with the new Machine of a replacement.
func (p *planner) wantedSize() int32 {
	if p.Replacement.UnderWay() {
		return p.withSuccessor(p.Wanted.Clamp(p.Replacement.Size))
	}
	return p.Wanted.Clamp(p.md.Replicas)
}

// mustNotGrow reports whether a replica that the autoscaler adds now could cost a Machine.
func (p *planner) mustNotGrow(size int32) bool {
	switch {
	case p.md.StatusIsMissing():
		// If the replica were taken back, the MachineSet could not tell the new Machine from the others.
		return true
	case p.Gate == Open:
		// An empty entry is opened only to take up the new template. A further change would find it open, and with a Machine.
		return p.md.IsEmpty() && p.md.CurrentSet() == nil
	case p.Gate == Ungated:
		return false
	case p.md.IsEmpty() && !p.md.Paused && p.Stored.Max == 0:
		// It has taken up the new template, and is yet to be paused again.
		return true
	}
	// While it is unpaused for a moment, Cluster API would give the replica to the current MachineSet before safeMinimum can follow.
	brieflyUnpaused := !p.md.Paused && p.md.OnDelete && p.hasOutdated()
	return brieflyUnpaused || p.needsCurrentSet(size)
}

// protectedSize is the size below which a manual entry would lose a Machine that the user has not named.
func (p *planner) protectedSize() int32 {
	if !p.Manual {
		return 0
	}
	protected := p.md.Count(engine.Machine.Protected)
	if p.md.Has(p.hasNeedlessMark) {
		return max(protected, p.presentSize()) // Cluster API cannot tell that mark from the user's
	}
	if p.md.Has(func(m engine.Machine) bool { return m.Protected() && m.State != engine.Available }) {
		// A Machine that is yet to be created may exist by the time that the entry shrinks, and the unavailable one would go in its place.
		return protected + p.yetToBeCreated()
	}
	return protected
}

// yetToBeCreated is the number of Machines that Cluster API may still create for the stored entry.
func (p *planner) yetToBeCreated() int32 {
	hasOnlyAnOutdatedSet := !p.md.IsMixed() && !p.md.ScaledSet().Current
	if p.md.Paused && p.md.OnDelete && p.md.Observed && hasOnlyAnOutdatedSet {
		return 0 // under OnDelete an outdated MachineSet creates none
	}
	return max(0, p.Stored.Max-int32(len(p.md.Machines)))
}

// safeMinimum is the size below which Cluster API would, for now, delete other Machines than those that an entry of this size
// gives up. It is never above the present size, so it asks for no new Machine.
func (p *planner) safeMinimum(size int32) int32 {
	present, current := p.presentSize(), p.md.CurrentSet()
	var fromNewTemplate int32
	if p.needsNewTemplate() {
		fromNewTemplate = p.missing(size)
	}
	switch {
	case p.md.StatusIsMissing():
		return present // a MachineSet takes a Machine that has no status for one that has no Node
	case len(p.markStandIns(size)) > 0:
		return present // the stand-ins must be marked first
	case p.Gate != Closed && p.md.Paused && p.md.IsMixed():
		return present // until it is unpaused, RollingUpdate would shrink its MachineSets in proportion
	case p.Gate != Closed:
		return 0
	case p.hasOutdated() && !p.md.Paused:
		return present // either strategy deletes outdated Machines first
	case current == nil && fromNewTemplate > 0:
		return min(present, size) // it is about to be unpaused, and the autoscaler must not scale it down then
	case current != nil && current.Replicas+fromNewTemplate > 0 && p.keepsOutdated(size):
		// Even while it is paused, Cluster API deletes every outdated Machine once the current MachineSet has all the replicas.
		return min(present, current.Replicas+fromNewTemplate+1)
	}
	return 0
}

func (p *planner) keepsOutdated(size int32) bool {
	staying := p.staying(size)
	return p.md.Has(func(m engine.Machine) bool { return m.Outdated && slices.Contains(staying, m.Name) })
}

// staying names the Machines that an entry of this size keeps.
func (p *planner) staying(size int32) (names []string) {
	staying, _ := p.split(size)
	for _, m := range staying {
		names = append(names, m.Name)
	}
	return names
}

// split returns the Machines that an entry of this size keeps, and those that it gives up, of which the last goes first.
// Among those of equal priority it gives up the newest, whatever their templates.
func (p *planner) split(size int32) (staying, going []engine.Machine) {
	return Split(p.md, size, p.neverJoined()...)
}

// Split does so for any MachineDeployment. The failed Machines are in neither list.
func Split(md *engine.Deployment, size int32, failed ...string) (staying, going []engine.Machine) {
	machines := md.Where(func(m engine.Machine) bool { return m.Active() && !slices.Contains(failed, m.Name) })
	if md.OldestFirst {
		slices.Reverse(machines)
	}
	slices.SortStableFunc(machines, byDeletePriority)
	n := min(len(machines), int(size))
	return machines[:n], machines[n:]
}

func byDeletePriority(a, b engine.Machine) int { return deletePriority(a) - deletePriority(b) }

// deletePriority is highest for the Machine that goes first.
func deletePriority(m engine.Machine) int {
	switch {
	case m.Marked && !m.Protected():
		return 5
	case m.Marked:
		return 4
	case m.State == engine.Starting:
		return 3
	case m.StandIn:
		return 2
	case m.Unhealthy || m.NotReady:
		return 1
	}
	return 0
}

// missing is the number of Machines that an entry of this size has yet to create.
func (p *planner) missing(size int32) int32 {
	return max(0, size-p.machines()+int32(len(p.neverJoined())))
}
