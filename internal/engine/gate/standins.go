package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// findStandIns returns the MachineDeployment with StandIn set on every Machine that an evacuation has made, and the actions that bring their
// marks up to date. They are marked while they are still the newest, since a restore or the replacement of an older Machine changes that.
func (p *planner) findStandIns() (*engine.Deployment, []engine.Action) {
	if p.OwnMachines == nil || p.Manual {
		return p.md, p.forgetStandIns()
	}
	unmarked := min(p.machines(), p.md.Replicas) - *p.OwnMachines - p.md.Count(engine.Machine.ActiveStandIn)
	if unmarked <= 0 || p.Replacement.UnderWay() {
		return p.md, nil
	}
	var actions []engine.Action
	md := *p.md
	md.Machines = slices.Clone(md.Machines)
	for i, m := range slices.Backward(md.Machines) {
		if m.Active() && !m.StandIn && int32(len(actions)) < unmarked {
			md.Machines[i].StandIn = true
			actions = append(actions, engine.Action{Do: engine.NoteStandIn, Why: engine.EvacuationBegun, Name: m.Name})
		}
	}
	return &md, actions
}

// forgetStandIns makes ordinary Machines of the stand-ins that are left once the entry has its size again.
func (p *planner) forgetStandIns() (actions []engine.Action) {
	if p.machines() > p.Wanted.Clamp(p.md.Replicas) {
		return nil
	}
	for _, m := range p.md.Machines {
		if m.ActiveStandIn() {
			actions = append(actions, engine.Action{Do: engine.ForgetStandIn, Why: engine.EvacuationOver, Name: m.Name})
		}
	}
	return actions
}

// markStandIns has Cluster API delete the stand-ins that an entry of this size gives up, whatever its order of deletion.
func (p *planner) markStandIns(size int32) (actions []engine.Action) {
	if p.Manual || p.isRolling() || !p.md.Has(engine.Machine.ActiveStandIn) {
		return nil
	}
	staying := p.staying(size)
	for _, m := range slices.Backward(p.md.Machines) {
		if m.ActiveStandIn() && !m.Marked && !slices.Contains(staying, m.Name) && !p.mustWaitFor(m) {
			actions = append(actions, engine.Action{Do: engine.Mark, Why: engine.EvacuationOver, Name: m.Name})
		}
	}
	return actions
}
