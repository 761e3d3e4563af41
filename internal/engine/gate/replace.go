package gate

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// ReplacementPhase is how far the replacement of one Machine has come.
type ReplacementPhase string

const (
	// Surging has one replica more, and waits until the new Machine is available and the old one is marked.
	Surging ReplacementPhase = "Surging"
	// Removing has taken that replica back, and waits for a Machine to go. If the user has cancelled, that is the new one.
	Removing ReplacementPhase = "Removing"
)

// Replacement is what must be remembered while one of an entry's Machines is replaced by name. The zero value is none.
type Replacement struct {
	Machine string           `json:"machine"`
	Phase   ReplacementPhase `json:"phase"`
	// Size is the entry's without the new Machine. Under the autoscaler nothing else remembers it.
	Size  int32     `json:"size"`
	Since time.Time `json:"since"`
	// Updates says that the new Machine gets the new template, although the entry's turn is yet to come.
	Updates bool `json:"updates,omitempty"`
}

// UnderWay reports whether there is a replacement.
func (r Replacement) UnderWay() bool { return r.Machine != "" }

// BothHaveNodes reports whether the old Machine and its successor both have Nodes, of which only one is to stay.
func (r Replacement) BothHaveNodes(md *engine.Deployment) bool {
	successor := r.successor(md)
	return successor != nil && successor.MayHaveNode()
}

// old returns the Machine that is being replaced, or nil once that is being deleted.
func (r Replacement) old(md *engine.Deployment) *engine.Machine {
	return md.Find(func(m engine.Machine) bool { return m.Name == r.Machine && m.Active() })
}

// successor returns the Machine that the replacement has added, or nil if there is none yet.
func (r Replacement) successor(md *engine.Deployment) *engine.Machine {
	if !r.UnderWay() || md.Count(engine.Machine.Active) <= r.Size {
		return nil
	}
	for _, m := range slices.Backward(md.Machines) {
		if m.Active() && m.Name != r.Machine {
			return &m
		}
	}
	return nil
}

// nextReplacement takes the stored one a step further, or starts one.
func (p *planner) nextReplacement() Replacement {
	r := p.Replacement
	if !p.at.Advance || !p.at.Seen {
		return r
	}
	switch r.Phase {
	case Surging:
		old := r.old(p.md)
		cancelled := old == nil || p.Leaving || !old.ReplacementRequested && !old.Marked
		if cancelled || old.Marked && p.replaceable() != nil {
			r.Phase = Removing
		}
		return r
	case Removing:
		size := max(r.Size, p.protectedSize())
		tooLarge := p.md.Replicas > size || p.machines() > size
		// A manual pool drains one Machine at a time.
		draining := p.Manual && p.md.Has(engine.In(engine.Deleting))
		if tooLarge || draining {
			return r
		}
		return Replacement{}
	}
	return p.startReplacement()
}

func (p *planner) startReplacement() Replacement {
	size := p.Wanted.Clamp(p.md.Replicas)
	// An entry with Machines too many gets no successor, so it must be able to spare an available one as it is.
	canSpareAvailable := p.machines() <= size || p.md.Count(engine.In(engine.Available)) > size
	// A pool replaces one marked Machine at a time. One that the user has asked for by command does not wait for that.
	m := p.md.Find(func(m engine.Machine) bool {
		return p.awaitsReplacement(m) && (m.ReplacementRequested || !p.PoolIsReplacing) && (canSpareAvailable || m.State != engine.Available)
	})
	if m == nil || p.isRolling() || !p.canCreateMachines() || p.machines() < size {
		return Replacement{}
	}
	return Replacement{Machine: m.Name, Phase: Surging, Size: size, Since: p.at.Now, Updates: UpdatesByName(*m)}
}

// UpdatesByName reports whether replacing a Machine gives its successor the new template. An outdated successor
// would take over the local volume's data, and the rollout would wait for that one next.
func UpdatesByName(m engine.Machine) bool { return m.Outdated && m.Volumes == engine.HasLocalVolume }

// awaitsReplacement reports whether the user has asked for a Machine to be replaced. In a manual pool a mark
// does so too, if the Machine has failed or is outdated, and the entry is not shrinking.
func (p *planner) awaitsReplacement(m engine.Machine) bool {
	switch {
	case !m.Active() || p.Leaving:
		return false
	case m.ReplacementRequested:
		return true
	}
	needsReplacing := m.Failed() || m.Outdated
	return p.isNamedByUser(m) && needsReplacing && p.machines() <= p.Wanted.Max
}

func (p *planner) isNamedByUser(m engine.Machine) bool {
	return m.ReplacementRequested || p.Manual && m.Marked && !m.MarkedByUs
}

// replaceable returns the Machine that is being replaced, once its successor is available or the entry has its size without it. Until then it returns nil.
func (p *planner) replaceable() *engine.Machine {
	r := p.Replacement
	if r.Phase != Surging {
		return nil
	}
	others := func(match func(engine.Machine) bool) int32 {
		return p.md.Count(func(m engine.Machine) bool { return m.Name != r.Machine && match(m) })
	}
	// After a restore, the Machine that looks newest may not be the successor. So no other may be starting.
	starting := others(func(m engine.Machine) bool { return m.State == engine.Starting && !m.Overdue })
	successor := r.successor(p.md)
	successorReady := successor != nil && successor.State == engine.Available && starting == 0
	hasSizeWithoutIt := others(engine.In(engine.Available)) >= r.Size
	// A marked Machine that is about to be given up must go first, since it makes up for nothing.
	anotherGoesFirst := p.machines() > r.Size+1 && others(func(m engine.Machine) bool { return m.Active() && m.Marked }) > 0
	if anotherGoesFirst || !successorReady && !hasSizeWithoutIt {
		return nil
	}
	return r.old(p.md)
}

// failedSuccessor returns a successor that has failed, once the user has named it too. It needs no successor of its own.
func (p *planner) failedSuccessor() *engine.Machine {
	m := p.Replacement.successor(p.md)
	if p.Replacement.Phase == Surging && m != nil && m.Failed() && p.isNamedByUser(*m) {
		return m
	}
	return nil
}

// withSuccessor adds the new Machine of a replacement to a size.
func (p *planner) withSuccessor(size int32) int32 {
	if p.Replacement.Phase == Surging {
		return size + 1
	}
	return size
}
