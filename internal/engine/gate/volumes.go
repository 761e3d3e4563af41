package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// An entry that checks volumes shrinks as a manual one does, by its marked Machines. The difference is that faultline marks them, once
// the workload cluster has shown that they may go. The mark records that, and keeps Cluster API from choosing another Machine.

// findSurplus returns the unmarked Machines that the entry is to give up, in the order in which they go.
func (p *planner) findSurplus() []engine.Machine {
	size := p.wantedSize()
	mayHaveSurge := p.Gate == Closed && p.md.IsMixed()
	if !p.ChecksVolumes || p.isRolling() || size >= p.presentSize() && !mayHaveSurge {
		return nil
	}
	_, going := p.split(size)
	slices.Reverse(going)
	return slices.DeleteFunc(going, func(m engine.Machine) bool { return m.Marked })
}

// sizeUntilMarked is the size below which the entry would lose a Machine that has no mark. It never asks for a new Machine.
func (p *planner) sizeUntilMarked() int32 {
	switch {
	case !p.ChecksVolumes || p.wantedSize() >= p.presentSize():
		return 0
	case p.isRolling():
		// The outdated Machines go in any case. What the new ones exceed goes once the entry has rolled.
		return min(p.presentSize(), p.md.Count(func(m engine.Machine) bool { return m.MayHaveNode() && !m.Outdated && !m.Marked }))
	case len(p.surplus) == 0:
		return 0
	}
	return min(p.presentSize(), p.wantedSize()+int32(len(p.surplus)))
}

// markSurplus marks the surplus of an entry that shrinks, up to the first Machine that must wait.
func (p *planner) markSurplus() (actions []engine.Action) {
	for _, m := range p.surplus {
		if m.MayLoseVolume() || p.wantedSize() >= p.presentSize() {
			break
		}
		actions = append(actions, engine.Action{Do: engine.Mark, Why: engine.Surplus, Name: m.Name})
	}
	return actions
}

// mustWaitFor reports whether a Machine may not be marked yet.
func (p *planner) mustWaitFor(m engine.Machine) bool { return p.ChecksVolumes && m.MayLoseVolume() }
