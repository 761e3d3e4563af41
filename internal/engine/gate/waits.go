package gate

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// waits lists what keeps the entry's Machines from being as they should be.
func (p *planner) waits() (waits []engine.Wait) {
	add := func(w engine.Wait) {
		w.Entry, w.Domain = p.Name, p.Domain
		waits = append(waits, w)
	}
	if p.Gate != Ungated && p.md.StatusIsMissing() {
		add(engine.Wait{For: engine.MachineStatus, Since: p.md.LastCreated()})
		return waits
	}
	if p.needsScaling() {
		add(engine.Wait{For: engine.Scaling, Machines: p.bounds.Clamp(p.md.Replicas), Since: p.at.LastWrite})
	}
	if p.Gate == Closed && p.needsCurrentSet(p.size) {
		add(engine.Wait{For: engine.CurrentSet, Since: engine.Later(p.md.PausedByUsAt, p.at.LastWrite)})
	}
	for _, m := range p.md.Machines {
		leftToUser := p.Manual && !p.Leaving && !m.Marked
		notRemediated := p.UsersOnDelete && !p.Manual && !p.Leaving && m.ActiveOutdated() && m.Unhealthy
		switch {
		case m.Name == p.Replacement.Machine:
			add(engine.Wait{For: engine.Successor, Machine: m.Name, Since: p.Replacement.Since})
		case p.awaitsReplacement(m):
			add(engine.Wait{For: engine.ReplacementStart, Machine: m.Name})
		case notRemediated:
			add(engine.Wait{For: engine.ManualRemediation, Machine: m.Name})
		case leftToUser && m.Failed():
			add(engine.Wait{For: engine.ManualRepair, Machine: m.Name})
		case leftToUser && m.ActiveOutdated():
			add(engine.Wait{For: engine.ManualUpdate, Machine: m.Name})
		}
	}
	waits = append(waits, engine.VolumeWaits(p.Name, p.Domain, p.surplus, p.at)...)
	surplus := p.md.Count(engine.Machine.ActiveUnmarked) - p.withSuccessor(p.Wanted.Max)
	if p.Manual && surplus > 0 {
		add(engine.Wait{For: engine.DeleteMarks, Machines: surplus, Machine: p.easiestToSpare()})
	}
	return waits
}

// easiestToSpare names the unmarked Machine that the user is advised to give up. It is the newest of those that would go first.
func (p *planner) easiestToSpare() string {
	machines := p.md.Where(engine.Machine.ActiveUnmarked)
	slices.SortStableFunc(machines, byDeletePriority)
	return machines[len(machines)-1].Name
}
