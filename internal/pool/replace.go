package pool

import (
	"slices"
	"time"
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
}

// awaitsReplacement reports whether the user has asked for a Machine to be replaced. A mark does so in a manual
// pool if the Machine needs to go, and the entry does not shrink.
func (s *entryState) awaitsReplacement(m Machine) bool {
	if !m.stays() || s.Leaving {
		return false
	}
	return m.Requested || s.isNamed(m) && (m.failed() || m.Outdated) && s.md.count(Machine.stays) <= s.Wanted.Max
}

func (s *entryState) isNamed(m Machine) bool {
	return m.Requested || s.Manual && m.Marked && !m.MarkedByUs
}

// nextReplacement takes the stored one a step further, or starts one.
func (s *entryState) nextReplacement() Replacement {
	if s.Replacement.Machine != "" {
		s.Replacement.Size = s.Wanted.Clamp(s.Replacement.Size) // as the replicas would follow a minimum that is raised for a while
	}
	r := s.Replacement
	if !s.at.Advance || !s.at.Seen {
		return r
	}
	switch r.Phase {
	case Surging:
		old := s.md.find(func(m Machine) bool { return m.Name == r.Machine && m.stays() })
		cancelled := old == nil || s.Leaving || !old.Requested && !old.Marked
		if cancelled || old.Marked && s.replaceable() != nil {
			r.Phase = Removing
		}
		return r
	case Removing:
		// A manual pool drains one Machine at a time.
		size, drains := max(r.Size, s.protected()), s.Manual && s.md.find(in(Deleting)) != nil
		if s.md.Replicas > size || s.md.count(Machine.stays) > size || drains {
			return r
		}
		return Replacement{}
	}
	return s.startReplacement()
}

func (s *entryState) startReplacement() Replacement {
	m := s.md.find(func(m Machine) bool { return s.awaitsReplacement(m) && (m.Requested || !s.PoolReplaces) })
	size := s.Wanted.Clamp(s.md.Replicas)
	if m == nil || s.rolls() || !s.makesMachines() || s.md.count(Machine.stays) < size {
		return Replacement{}
	}
	return Replacement{Machine: m.Name, Phase: Surging, Size: size, Since: s.at.Now}
}

// successor returns the Machine that a replacement has added, or nil if there is none yet.
func (r Replacement) successor(md *Deployment) *Machine {
	if r.Machine == "" || md.count(Machine.stays) <= r.Size {
		return nil
	}
	for _, m := range slices.Backward(md.Machines) {
		if m.stays() && m.Name != r.Machine {
			return &m
		}
	}
	return nil
}

// Doubles reports whether the old Machine and its successor both have Nodes, of which only one is to stay.
func (r Replacement) Doubles(md *Deployment) bool {
	m := r.successor(md)
	return m != nil && m.State != Starting
}

// replaceable returns the Machine that is being replaced, once its successor is available or the entry has its size without it.
func (s *entryState) replaceable() *Machine {
	r, successor := s.Replacement, s.Replacement.successor(s.md)
	others := s.md.count(func(m Machine) bool { return m.Name != r.Machine && m.State == Available })
	// After a restore, the Machine that looks newest may not be the successor.
	starting := s.md.find(func(m Machine) bool { return m.Name != r.Machine && m.State == Starting && !m.Overdue }) != nil
	madeUpFor := others >= r.Size || successor != nil && successor.State == Available && !starting
	// A marked Machine that is about to be given up must go first, since it makes up for nothing.
	anotherGoes := s.md.count(Machine.stays) > r.Size+1 && s.md.find(func(m Machine) bool { return m.Name != r.Machine && m.stays() && m.Marked }) != nil
	if r.Phase != Surging || !madeUpFor || anotherGoes {
		return nil
	}
	return s.md.find(func(m Machine) bool { return m.Name == r.Machine && m.stays() })
}

// failedSuccessor returns a successor that has failed, once the user has named it too. It needs no successor of its own.
func (s *entryState) failedSuccessor() *Machine {
	if m := s.Replacement.successor(s.md); s.Replacement.Phase == Surging && m != nil && m.failed() && s.isNamed(*m) {
		return m
	}
	return nil
}

// surged adds the new Machine of a replacement to a size.
func (s *entryState) surged(size int32) int32 {
	if s.Replacement.Phase == Surging {
		return size + 1
	}
	return size
}
