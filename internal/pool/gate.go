package pool

import (
	"slices"
	"time"
)

// Gate says whether Cluster API may replace an entry's outdated Machines.
type Gate string

const (
	// Ungated is left to Cluster API.
	Ungated Gate = ""
	// Open has its turn. Its MachineDeployment is not paused, and has the user's own strategy.
	Open Gate = "Open"
	// Closed has spec.paused on its MachineDeployment. Unlike OnDelete alone, that holds when the MachineSets lose their status.
	//
	// While it has one MachineSet, Cluster API scales that, so it grows from the template that it runs. While it has several, or
	// needs a Machine of the new template, it also has the OnDelete strategy. Cluster API then scales none of them, and faultline does.
	Closed Gate = "Closed"
)

// retryAfter keeps a MachineDeployment that fails to make its MachineSet from being unpaused again at once.
const retryAfter = 5 * time.Second

// Release returns what is to be done to the MachineDeployment of an entry that is no longer a pool's.
func Release(entry string, md *Deployment, ownOnDelete bool, at Moment) []Action {
	if md == nil || !md.Gated || !at.Seen {
		return nil
	}
	return []Action{{Do: Unpause, Entry: entry, OnDelete: ownOnDelete}}
}

// Hold returns what is to be done to the MachineDeployment of a hand-written entry in a held domain, so that no rollout takes its Machines.
func Hold(entry string, md *Deployment) []Action {
	if md == nil || md.Paused {
		return nil
	}
	return []Action{{Do: Pause, Entry: entry, OnDelete: md.OnDelete}}
}

func (s *entryState) mustPause() bool {
	switch {
	case s.Gate != Closed || s.md.Paused || len(s.md.Sets) == 0:
		return false
	case s.at.Halted:
		return true
	case s.md.OnDelete:
		return s.md.Observed || !s.mayMakeCurrentSet()
	}
	// A smaller size that is on its way would arrive with the RollingUpdate strategy, which shrinks paused MachineSets in proportion.
	shrinks := s.Stored.Max < s.md.Replicas && !s.at.Seen
	return !s.md.mixed() || !shrinks
}

// pause sets OnDelete in the same write where there are several MachineSets. Cluster API may put RollingUpdate back until
// the entry follows, and then deletes what exceeds the surge from any of them. So the Machines that have no Node go first.
func (s *entryState) pause() (actions []Action) {
	excess := s.md.asked() - s.md.Replicas - s.md.MaxSurge
	for _, set := range slices.Backward(s.md.Sets) {
		joined := s.md.count(func(m Machine) bool { return m.Set == set.Name && m.stays() && m.State != Starting })
		// Without statuses, a MachineSet cannot tell which of its Machines have Nodes.
		mayCut := s.md.mixed() && !s.md.OnDelete && !s.Manual && (!s.at.Halted || joined == 0)
		if replicas := max(joined, set.Replicas-excess); mayCut && replicas < set.Replicas {
			actions, excess = append(actions, Action{Do: CancelSurge, Name: set.Name, Replicas: replicas}), excess-set.Replicas+replicas
		}
	}
	return append(actions, Action{Do: Pause, OnDelete: s.md.OnDelete || s.md.mixed()})
}

// effectiveGate closes a gate for as long as opening it would be unsafe.
func (s *entryState) effectiveGate() Gate {
	rollsBlindly := s.at.Halted && s.md.find(Machine.staysOutdated) != nil
	if rollsBlindly || s.overfull() {
		return Closed
	}
	return s.Gate
}

// overfull reports whether a paused MachineDeployment must shrink before its gate opens. RollingUpdate comes back a moment
// before the pause ends. It would fill the replicas and the surge, and take what exceeds them from any MachineSet.
func (s *entryState) overfull() bool {
	size := s.wantedSize()
	return s.md.Gated && s.md.mixed() && (s.md.Replicas > size || s.md.asked() > size+s.md.MaxSurge)
}

func (s *entryState) mustUnpause() bool {
	switch {
	case s.md.statusBehind():
		return false
	case s.Gate == Closed:
		return s.md.Gated && len(s.md.Sets)+len(s.md.Machines) == 0 // a paused MachineDeployment makes no first MachineSet
	case s.Gate == Open:
		return s.md.Gated || !s.md.Paused && s.md.OnDelete != s.OwnOnDelete
	}
	return s.md.Gated
}

// mayRepoint waits for an entry that is shrinking behind its gate. Repointing makes another MachineSet the current
// one, and Cluster API would delete the others' Machines if that had all the replicas.
func (s *entryState) mayRepoint() bool {
	steady := s.at.Seen && s.md.asked() <= s.md.Replicas && s.md.Replicas <= s.size
	return s.md.Reverted && (s.Gate == Open || s.Gate == Closed && (steady || !s.md.mixed()))
}

// needsOnDelete reports whether faultline is to scale the entry's MachineSets.
func (s *entryState) needsOnDelete() bool {
	switch {
	case s.Gate != Closed || s.OwnOnDelete:
		return false
	case s.NewlyGated && !s.md.Paused && s.md.MayDrop && s.md.find(Machine.staysOutdated) == nil:
		return true // the same write may bring a new template, which can arrive before the pause
	case !s.md.Paused:
		return s.OnDelete // without the pause, OnDelete would end a surge by deleting an outdated Machine
	case s.md.mixed():
		return true // even while a status is missing: RollingUpdate would add a surge to each size that a manual pool follows
	case s.md.Unknown():
		return s.OnDelete
	case s.md.running().Current:
		return false
	case s.OnDelete && s.md.Replicas > s.size:
		return true // otherwise the MachineSet would make a Machine only to delete it
	}
	return s.vacancies(s.size) > 0 && s.needsNewTemplate()
}

// needsNewTemplate reports whether the entry's next Machine cannot be, or is not to be, of the template that it runs.
func (s *entryState) needsNewTemplate() bool {
	running := s.md.running()
	if running.Current && !s.md.mixed() {
		return false
	}
	byRequest := s.Manual && s.Replacement.Phase == Surging
	return s.md.mixed() || s.OwnOnDelete || running.OldVersion || byRequest || len(s.neverJoined()) > 0
}

func (s *entryState) needsCurrentSet(size int32) bool {
	return s.md.current() == nil && len(s.md.Sets) > 0 && s.vacancies(size) > 0 && s.needsNewTemplate() && s.makesMachines()
}

func (s *entryState) makesMachines() bool { return s.Held == "" || s.md.Midway }

// mayMakeCurrentSet reports whether the MachineDeployment needs to be unpaused under OnDelete for a moment, and that deletes nothing.
// Cluster API then scales each outdated MachineSet down to the count in its status, and all of them to the replicas.
func (s *entryState) mayMakeCurrentSet() bool {
	var kept int32
	for _, set := range s.md.Sets {
		if set.Counted != nil {
			kept += min(set.Replicas, *set.Counted)
		}
	}
	return s.needsCurrentSet(s.size) && s.md.OnDelete && !s.md.statusBehind() && kept <= s.md.Replicas
}

// behindGate does for a paused MachineDeployment what Cluster API does not.
func (s *entryState) behindGate() []Action {
	if m := s.md.find(func(m Machine) bool { return m.staysOutdated() && m.Unhealthy }); m != nil && !s.OwnOnDelete && !s.DomainHeld && s.remediable() > 0 {
		return []Action{{Do: Remediate, Name: m.Name}}
	}
	if !s.md.OnDelete {
		return nil
	}
	if actions := s.scaleSets(); len(actions) > 0 {
		return actions
	}
	if s.md.Gated && s.mayMakeCurrentSet() && s.at.Now.Sub(s.md.GatedAt) >= retryAfter {
		return []Action{{Do: Unpause, OnDelete: true}}
	}
	return nil
}

// remediable is how many more outdated Machines may be deleted now for being unhealthy. Cluster API
// leaves them to the rollout, which a gate may hold for days.
func (s *entryState) remediable() int32 {
	if s.Gate != Closed || s.Manual || s.Leaving || !s.makesMachines() {
		return 0
	}
	return max(0, s.md.MaxInFlight-s.md.count(in(Deleting)))
}

// neverJoined names the outdated Machines that are to be made again from the new template, because they have not come from theirs.
// They hold no data, so this goes for a held domain too.
func (s *entryState) neverJoined() (names []string) {
	for _, m := range s.md.Machines {
		if m.Outdated && m.State == Starting && m.Overdue && int32(len(names)) < s.remediable() {
			names = append(names, m.Name)
		}
	}
	return names
}

// scaleSets gives each MachineSet the survivors that it has, and the current one the vacancies too.
func (s *entryState) scaleSets() []Action {
	vacancies, current := s.vacancies(s.size), s.md.current()
	grows := current != nil && vacancies > 0 && s.needsNewTemplate()
	if !grows && !s.md.mixed() {
		return nil // Cluster API scales a single MachineSet itself
	}
	survivors := s.survivors(s.size)
	var waiting []string
	if failed := s.neverJoined(); current == nil {
		waiting = failed[:min(len(failed), int(vacancies))] // these stay until their successors can be made
	}
	var marks, raises, cuts []Action
	replicas := map[string]int32{}
	for _, m := range slices.Backward(s.md.Machines) {
		survives := slices.ContainsFunc(survivors, func(other Machine) bool { return other.Name == m.Name })
		switch {
		case survives || slices.Contains(waiting, m.Name):
			replicas[m.Set]++
		case m.staysUnmarked():
			marks = append(marks, Action{Do: Mark, Name: m.Name})
		}
	}
	if current != nil {
		replicas[current.Name] += vacancies
	}
	for _, set := range s.md.Sets {
		if scale := (Action{Do: ScaleSet, Name: set.Name, Replicas: replicas[set.Name]}); scale.Replicas > set.Replicas {
			raises = append(raises, scale)
		} else if scale.Replicas < set.Replicas {
			cuts = append(cuts, scale)
		}
	}
	// Raising comes first: Cluster API would give a MachineSet that is left alone all the replicas.
	return slices.Concat(marks, raises, cuts)
}
