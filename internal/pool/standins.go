package pool

import "slices"

func (m Machine) standsIn() bool { return m.stays() && m.StandIn }

// findStandIns returns the MachineDeployment with all the Machines flagged that an evacuation has made, and the actions that bring their
// marks up to date. They are marked while they are still the newest, since a restore or the replacement of an older Machine changes that.
func (s *entryState) findStandIns() (md *Deployment, actions []Action) {
	machines := s.md.count(Machine.stays)
	if s.Own == nil || s.Manual {
		for _, m := range s.md.Machines {
			if m.standsIn() && machines <= s.Wanted.Clamp(s.md.Replicas) {
				actions = append(actions, Action{Do: ForgetStandIn, Name: m.Name})
			}
		}
		return s.md, actions
	}
	missing := min(machines, s.md.Replicas) - *s.Own - s.md.count(Machine.standsIn)
	if missing <= 0 || s.Replacement.Machine != "" {
		return s.md, nil
	}
	flagged := *s.md
	flagged.Machines = slices.Clone(s.md.Machines)
	for i, m := range slices.Backward(s.md.Machines) {
		if m.stays() && !m.StandIn && int32(len(actions)) < missing {
			flagged.Machines[i].StandIn, actions = true, append(actions, Action{Do: NoteStandIn, Name: m.Name})
		}
	}
	return &flagged, actions
}

// markStandIns has Cluster API delete the stand-ins that an entry of this size gives up, whatever its order of deletion.
func (s *entryState) markStandIns(size int32) (actions []Action) {
	if s.Manual || s.rolls() || s.md.find(Machine.standsIn) == nil {
		return nil
	}
	survivors := s.survivors(size)
	for _, m := range slices.Backward(s.md.Machines) {
		survives := slices.ContainsFunc(survivors, func(other Machine) bool { return other.Name == m.Name })
		if m.standsIn() && !m.Marked && !survives {
			actions = append(actions, Action{Do: Mark, Name: m.Name})
		}
	}
	return actions
}
