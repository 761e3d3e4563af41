package gate

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// unpauseInterval keeps a MachineDeployment that fails to create its MachineSet from being unpaused again at once.
const unpauseInterval = 5 * time.Second

// actionsWhilePaused do for a paused MachineDeployment what Cluster API does not: they remediate its outdated Machines, scale
// its MachineSets, and have its current MachineSet created.
func (p *planner) actionsWhilePaused() []engine.Action {
	unhealthy := p.md.Find(func(m engine.Machine) bool { return m.ActiveOutdated() && m.Unhealthy })
	mayRemediate := !p.UsersOnDelete && !p.DomainHeld && p.remediationsLeft() > 0
	if unhealthy != nil && mayRemediate {
		return []engine.Action{{Do: engine.Remediate, Why: engine.FailedHealthCheck, Name: unhealthy.Name}}
	}
	if !p.md.OnDelete {
		return nil
	}
	if actions := p.scaleSets(); len(actions) > 0 {
		return actions
	}
	hasRested := p.md.PausedByUs && p.at.Now.Sub(p.md.PausedByUsAt) >= unpauseInterval
	if hasRested && p.mayCreateCurrentSet() {
		return []engine.Action{{Do: engine.Unpause, Why: engine.NeedsMachineSet, OnDelete: true}}
	}
	return nil
}

// needsNewTemplate reports whether the entry's next Machine must be of the MachineDeployment's template, which is not the only one that it runs.
func (p *planner) needsNewTemplate() bool {
	scaled := p.md.ScaledSet()
	switch {
	case p.md.IsMixed():
		return true
	case scaled.Current:
		return false
	}
	replacesByName := (p.Manual || p.Replacement.Updates) && p.Replacement.Phase == Surging
	return p.UsersOnDelete || scaled.OldVersion || replacesByName || len(p.neverJoined()) > 0
}

// needsCurrentSet reports whether an entry of this size needs a Machine of a MachineSet that does not exist yet.
func (p *planner) needsCurrentSet(size int32) bool {
	lacksCurrentSet := p.md.CurrentSet() == nil && len(p.md.Sets) > 0
	return lacksCurrentSet && p.missing(size) > 0 && p.needsNewTemplate() && p.canCreateMachines()
}

// mayCreateCurrentSet reports whether the MachineDeployment needs to be unpaused under OnDelete for a moment, and that deletes nothing.
// Cluster API then scales each outdated MachineSet down to the count in its status, and all of them together to the replicas.
func (p *planner) mayCreateCurrentSet() bool {
	var counted int32
	for _, set := range p.md.Sets {
		if set.StatusReplicas != nil {
			counted += min(set.Replicas, *set.StatusReplicas)
		}
	}
	deletesNothing := p.md.OnDelete && !p.md.StatusIsBehind() && counted <= p.md.Replicas
	return p.needsCurrentSet(p.size) && deletesNothing
}

// remediationsLeft is how many more outdated Machines may be deleted now for being unhealthy. Cluster API
// leaves them to the rollout, which a gate may hold back for days.
func (p *planner) remediationsLeft() int32 {
	if p.Gate != Closed || p.Manual || p.Leaving || !p.canCreateMachines() {
		return 0
	}
	return max(0, p.md.MaxInFlight-p.md.Count(engine.In(engine.Deleting)))
}

// neverJoined names the outdated Machines that never got a Node, and are to be created again from the new template.
// They hold no data, so this goes for a held domain too.
func (p *planner) neverJoined() (names []string) {
	for _, m := range p.md.Machines {
		failed := m.Outdated && m.State == engine.Starting && m.Overdue
		if failed && int32(len(names)) < p.remediationsLeft() {
			names = append(names, m.Name)
		}
	}
	return names
}

// scaleSets gives each MachineSet as many replicas as it has Machines that stay, and the current one the missing Machines too.
// It marks the Machines that go, so that the MachineSets delete those and no others.
func (p *planner) scaleSets() []engine.Action {
	missing, current := p.missing(p.size), p.md.CurrentSet()
	growsCurrentSet := current != nil && missing > 0 && p.needsNewTemplate()
	if !growsCurrentSet && !p.md.IsMixed() {
		return nil // Cluster API scales a single MachineSet itself
	}

	staying := p.staying(p.size)
	replicas := map[string]int32{}
	if current != nil {
		replicas[current.Name] = missing
	} else {
		// Machines that never joined stay until their successors can be created.
		failed := p.neverJoined()
		staying = append(staying, failed[:min(len(failed), int(missing))]...)
	}

	var marks, scaleUps, scaleDowns []engine.Action
	for _, m := range slices.Backward(p.md.Machines) {
		switch {
		case slices.Contains(staying, m.Name):
			replicas[m.Set]++
		case p.mustWaitFor(m):
			return nil
		case m.ActiveUnmarked():
			marks = append(marks, engine.Action{Do: engine.Mark, Why: engine.ResizedBehindGate, Name: m.Name})
		}
	}
	for _, set := range p.md.Sets {
		scale := engine.Action{Do: engine.ScaleSet, Why: engine.ResizedBehindGate, Name: set.Name, Replicas: replicas[set.Name]}
		if scale.Replicas > set.Replicas {
			scaleUps = append(scaleUps, scale)
		} else if scale.Replicas < set.Replicas {
			scaleDowns = append(scaleDowns, scale)
		}
	}
	// Scaling up comes first: Cluster API would give all the replicas to a MachineSet that is the only one left with any.
	return slices.Concat(marks, scaleUps, scaleDowns)
}
