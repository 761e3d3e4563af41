package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// actions returns the next writes. The MachineDeployment comes first, then single Machines, and then the MachineSets.
func (p *planner) actions() []engine.Action {
	switch {
	case p.mustPause():
		return p.pause()
	case p.at.Halted:
		return nil
	case p.mayRepoint():
		return []engine.Action{{Do: engine.Repoint, Why: engine.TemplateReverted}}
	case !p.at.Seen:
		return nil
	case p.mustUnpause():
		return p.unpause()
	case p.hasWrongStrategy():
		return []engine.Action{{Do: engine.SetStrategy, Why: engine.FollowsEntry, OnDelete: !p.md.OnDelete}}
	case p.needsScaling():
		return []engine.Action{{Do: engine.ScaleDeployment, Why: engine.OutsideBounds, Replicas: p.bounds.Clamp(p.md.Replicas)}}
	case p.isOutsideBounds():
		return nil // Cluster API is about to scale it
	}
	if actions := p.machineActions(); len(actions) > 0 {
		return actions
	}
	restsBehindGate := p.Gate == Closed && p.md.Paused && p.md.Observed && !p.md.IsScalingDown()
	if !restsBehindGate {
		return nil
	}
	return p.actionsWhilePaused()
}

// machineActions bring the marks of single Machines up to date, and end a replacement whose successor has failed.
func (p *planner) machineActions() []engine.Action {
	if m := p.replaceable(); m != nil && !m.Marked {
		return []engine.Action{{Do: engine.Mark, Why: engine.SuccessorReady, Name: m.Name}}
	}
	if m := p.failedSuccessor(); m != nil {
		return []engine.Action{{Do: engine.Remediate, Why: engine.SuccessorFailed, Name: m.Name}}
	}
	if m := p.needlesslyMarked(); m != nil {
		return []engine.Action{{Do: engine.Unmark, Why: engine.NoLongerSurplus, Name: m.Name}}
	}
	if len(p.standInActions) > 0 {
		return p.standInActions
	}
	if actions := p.markSurplus(); len(actions) > 0 {
		return actions
	}
	return p.markStandIns(p.size)
}

// needlesslyMarked returns a Machine that faultline has marked and that is no longer to go, or nil.
func (p *planner) needlesslyMarked() *engine.Machine {
	hasSurplus := p.machines() > p.size && !p.Manual
	if hasSurplus || p.md.IsScalingDown() {
		return nil
	}
	return p.md.Find(p.hasNeedlessMark)
}

// hasNeedlessMark matches the Machines that faultline has marked for no other reason than a surplus.
func (p *planner) hasNeedlessMark(m engine.Machine) bool {
	if !m.Active() || !m.MarkedByUs {
		return false
	}
	return m.Name != p.Replacement.Machine && !m.ReplacementRequested && !slices.Contains(p.neverJoined(), m.Name)
}

func (p *planner) isOutsideBounds() bool { return p.bounds.Clamp(p.md.Replicas) != p.md.Replicas }

// needsScaling reports whether the MachineDeployment is outside its bounds, and nobody else will mend that. The autoscaler
// leaves such a one alone, and Cluster API writes nothing to one that awaits an upgrade.
func (p *planner) needsScaling() bool {
	unattended := p.Autoscaled || p.Blocked == engine.UpgradeSlot || p.Blocked == engine.DeferredUpgrade
	return unattended && p.isOutsideBounds()
}

// mayRepoint waits for an entry that is shrinking behind its gate. Repointing makes another MachineSet the current
// one, and Cluster API would delete the others' Machines if that had all the replicas.
func (p *planner) mayRepoint() bool {
	if !p.md.Reverted || p.Gate == Ungated {
		return false
	}
	notShrinking := p.at.Seen && p.md.SetReplicas() <= p.md.Replicas && p.md.Replicas <= p.size
	return p.Gate == Open || notShrinking || !p.md.IsMixed()
}
