package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Release unpauses the MachineDeployment of an entry that is no longer a pool's, if faultline has paused it.
func Release(entry string, md *engine.Deployment, usersOnDelete bool, at engine.Moment) []engine.Action {
	if md == nil || !md.PausedByUs || !at.Seen {
		return nil
	}
	return []engine.Action{{Do: engine.Unpause, Why: engine.NoLongerGated, Entry: entry, OnDelete: usersOnDelete}}
}

// PauseHeld pauses the MachineDeployment of a hand-written entry in a held domain, so that no rollout takes its Machines.
func PauseHeld(entry string, md *engine.Deployment, at engine.Moment) []engine.Action {
	switch {
	case md == nil:
		return nil
	case !md.Paused:
		return []engine.Action{{Do: engine.Pause, Why: engine.DomainHeld, Entry: entry, OnDelete: md.OnDelete}}
	case md.PausedByUs && at.Seen && !at.Halted:
		return emptyOldVersions(entry, md)
	}
	return nil
}

// emptyOldVersions is for an upgrade that was paused with no outdated Machine left. A MachineSet of the old version can create none,
// so the replicas that it still has would be missing until the pause ends. Cluster API gives them to the one that remains.
func emptyOldVersions(entry string, md *engine.Deployment) (actions []engine.Action) {
	if md.StatusIsBehind() || md.Has(engine.Machine.ActiveOutdated) {
		return nil
	}
	for _, set := range md.Sets {
		if set.OldVersion && !set.Current && set.Replicas > 0 {
			actions = append(actions, engine.Action{Do: engine.ScaleSet, Why: engine.ResizedBehindGate, Entry: entry, Name: set.Name})
		}
	}
	return actions
}

// safeGate keeps a gate closed for as long as opening it would be unsafe.
func (p *planner) safeGate() State {
	wouldRollWithoutStatus := p.at.Halted && p.hasOutdated()
	if wouldRollWithoutStatus || p.mustShrinkFirst() || p.mustReplaceFirst() {
		return Closed
	}
	return p.Gate
}

// mustShrinkFirst reports whether a paused MachineDeployment must shrink before its gate opens. RollingUpdate comes back a moment
// before the pause ends. It would fill the replicas and the surge, and take what exceeds them from any MachineSet.
func (p *planner) mustShrinkFirst() bool {
	size := p.wantedSize()
	tooLarge := p.md.Replicas > size || p.md.SetReplicas() > size+p.md.MaxSurge
	return p.md.PausedByUs && p.md.IsMixed() && tooLarge
}

// mustReplaceFirst reports whether a replacement by name must end before the gate opens. RollingUpdate would give up another Machine
// for the same successor. It is not waited for once another Machine has failed, since the rollout may be what mends that.
func (p *planner) mustReplaceFirst() bool {
	anotherHasFailed := p.md.Has(func(m engine.Machine) bool { return m.Name != p.Replacement.Machine && m.Failed() })
	return p.Gate == Open && p.md.PausedByUs && p.Replacement.UnderWay() && !anotherHasFailed
}

func (p *planner) mustPause() bool {
	switch {
	case p.Gate != Closed || p.md.Paused || len(p.md.Sets) == 0:
		return false
	case p.at.Halted:
		return true
	case p.md.OnDelete:
		// It has been unpaused to create its current MachineSet, and stays so until Cluster API has seen that.
		return p.md.Observed || !p.mayCreateCurrentSet()
	}
	// A smaller size that is on its way would arrive with the RollingUpdate strategy, which shrinks paused MachineSets in proportion.
	smallerSizePending := p.Stored.Max < p.md.Replicas && !p.at.Seen
	return !p.md.IsMixed() || !smallerSizePending
}

// pause sets OnDelete in the same write where there are several MachineSets.
func (p *planner) pause() []engine.Action {
	why := engine.NotItsTurn
	if p.at.Halted {
		why = engine.ClusterHalted
	} else if p.DomainHeld {
		why = engine.DomainHeld
	}
	return append(p.cancelSurge(why), engine.Action{Do: engine.Pause, Why: why, OnDelete: p.md.OnDelete || p.md.IsMixed()})
}

// cancelSurge gives up the Machines that exceed the surge and have no Node. Cluster API may put RollingUpdate back on a paused
// MachineDeployment until its entry has OnDelete too, and would then delete that excess from any MachineSet.
func (p *planner) cancelSurge(why engine.Reason) (actions []engine.Action) {
	if !p.md.IsMixed() || p.md.OnDelete || p.Manual {
		return nil
	}
	excess := p.md.SetReplicas() - p.md.Replicas - p.md.MaxSurge
	for _, set := range slices.Backward(p.md.Sets) {
		joined := p.md.Count(func(m engine.Machine) bool { return m.Set == set.Name && m.MayHaveNode() })
		if p.at.Halted && joined > 0 {
			continue // without statuses, the MachineSet cannot tell which of its Machines have Nodes
		}
		if replicas := max(joined, set.Replicas-excess); replicas < set.Replicas {
			actions = append(actions, engine.Action{Do: engine.CancelSurge, Why: why, Name: set.Name, Replicas: replicas})
			excess -= set.Replicas - replicas
		}
	}
	return actions
}

func (p *planner) mustUnpause() bool {
	switch {
	case p.md.StatusIsBehind():
		return false
	case p.Gate == Closed:
		// A paused MachineDeployment creates no first MachineSet.
		return p.md.PausedByUs && len(p.md.Sets)+len(p.md.Machines) == 0
	case p.Gate == Open:
		hasLeftoverStrategy := !p.md.Paused && p.md.OnDelete != p.UsersOnDelete
		return p.md.PausedByUs || hasLeftoverStrategy
	}
	return p.md.PausedByUs
}

func (p *planner) unpause() []engine.Action {
	why := map[State]engine.Reason{Closed: engine.NeedsMachineSet, Open: engine.ItsTurn, Ungated: engine.NoLongerGated}[p.Gate]
	return []engine.Action{{Do: engine.Unpause, Why: why, OnDelete: p.UsersOnDelete}}
}

// hasWrongStrategy reports whether a paused MachineDeployment has another strategy than its entry.
func (p *planner) hasWrongStrategy() bool {
	return p.Gate == Closed && p.md.Paused && p.md.OnDelete != (p.onDelete || p.UsersOnDelete)
}

// needsOnDelete reports whether the entry is to have faultline's OnDelete strategy, under which faultline scales its MachineSets.
func (p *planner) needsOnDelete() bool {
	awaitsFirstPause := p.NewlyGated && !p.md.Paused && !p.hasOutdated()
	switch {
	case p.Gate != Closed || p.UsersOnDelete:
		return false
	case awaitsFirstPause && p.md.MayDeleteFirst:
		return true // the same write may bring a new template, which can arrive before the pause
	case !p.md.Paused:
		return p.OurOnDelete // without the pause, OnDelete would end a surge by deleting an outdated Machine
	case p.md.IsMixed():
		return true // even while a status is missing: RollingUpdate would add a surge to each size that a manual pool follows
	case p.md.StatusIsMissing():
		return p.OurOnDelete
	case p.md.ScaledSet().Current:
		return false
	case p.OurOnDelete && p.md.Replicas > p.size:
		return true // otherwise the MachineSet would create a Machine only to delete it
	}
	return p.missing(p.size) > 0 && p.needsNewTemplate()
}
