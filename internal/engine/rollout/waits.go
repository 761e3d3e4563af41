package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
)

// quietPeriod is how long no Machine must have become outdated before a domain starts. Cluster API hands a change
// to one MachineDeployment after another, and nothing tells when it has reached the first domain in the order.
const quietPeriod = 10 * time.Second

// waitsBeforeTurn lists all that keeps a domain's turn from starting.
func (p *planner) waitsBeforeTurn(domain string) (waits []engine.Wait) {
	if p.turn.blocksNext() {
		return []engine.Wait{{For: engine.CurrentTurn, Domain: p.turn.Domain, Since: p.lastProgress()}}
	}
	// The domain has been ready since the last change or the end of the last turn, and no wait begins earlier.
	ready := engine.Later(engine.Later(p.turn.Since, p.lastChange()), p.freeSince())
	add := func(awaited engine.Awaited, since time.Time) {
		waits = append(waits, engine.Wait{For: awaited, Domain: domain, Since: cmp.Or(engine.Later(ready, since), p.at.LastWrite)})
	}

	approval, closure := p.approvalFor(domain), p.policy.Closure
	switch isUrgent := p.policy.Approval == approval.Urgent(); {
	case p.isPaused():
		add(engine.Resumption, ready)
	case closure.Cause == schedule.Frozen, closure.Cause == schedule.OutsideWindows && !isUrgent:
		waits = append(waits, engine.Wait{For: engine.Schedule, Domain: domain, Until: closure.Opens})
	}
	if p.policy.Staging.Holds && p.mayBringNewChange() {
		waits = append(waits, engine.Wait{For: engine.Staging, Domain: domain, Until: p.policy.Staging.Soaked})
	}
	if slices.Contains(p.policy.Held, domain) {
		add(engine.HeldDomain, ready)
	}
	if p.isSoaking() {
		waits = append(waits, p.soakWait())
	}
	if p.policy.NeedsApprovalAfter(p.turn) && !p.policy.Approval.covers(approval, p.turn) {
		add(engine.Approval, ready)
	}
	if p.at.Halted {
		if len(waits) == 0 {
			add(engine.ClosedGates, p.at.Now)
		}
		return waits
	}

	if e := p.degradedOutside(domain); e != nil {
		since := engine.Later(ready, cmp.Or(e.degradedSince(), p.at.Now))
		waits = append(waits, engine.Wait{For: engine.OtherDomain, Entry: e.Name, Domain: e.Domain, Since: since})
	}
	if p.hasIn(domain, Entry.awaitsVersion) {
		add(engine.ControlPlaneVersion, p.policy.ControlPlaneSince)
	} else if !p.turn.follows() && !p.policy.ControlPlaneSince.IsZero() {
		add(engine.ControlPlaneRollout, p.policy.ControlPlaneSince)
	}
	if p.has(Entry.hasUnreadableTemplates) {
		add(engine.ReadableTemplates, p.at.LastWrite)
	}
	if len(waits) == 0 && !p.othersAreClosed(domain) {
		add(engine.ClosedGates, p.at.LastWrite)
	}
	return waits
}

// mayBringNewChange reports whether the next turn may have other templates than the last one started with. A domain that was skipped has shown nothing.
func (p *planner) mayBringNewChange() bool {
	return !p.turn.follows() || p.turn.Stage == Skipped || p.turn.Staged != p.staged()
}

// staged identifies the present templates of all the MachineDeployments. It is "" unless other Clusters go first.
func (p *planner) staged() string {
	if !p.policy.Staging.Applies {
		return ""
	}
	var lines []string
	for _, e := range p.entries {
		if e.Deployment != nil {
			lines = append(lines, e.Deployment.Template)
		}
	}
	return digest(lines)
}

// freeSince is when the last wait ended that time alone ends, such as a soak.
func (p *planner) freeSince() (since time.Time) {
	ends := []time.Time{p.at.OpenSince, p.policy.Staging.Soaked}
	if p.turn.Stage == Soaking {
		ends = append(ends, p.turn.Since.Add(p.policy.Soak))
	}
	for _, end := range ends {
		if !end.After(p.at.Now) {
			since = engine.Later(since, end)
		}
	}
	return since
}

// othersAreClosed reports whether the change has reached every domain, and Cluster API replaces no Machine outside this one.
func (p *planner) othersAreClosed(domain string) bool {
	changeHasArrived := p.at.Seen && p.at.Now.Sub(p.lastChange()) >= quietPeriod
	anotherIsOpen := p.has(func(e Entry) bool { return e.Domain != domain && !e.isClosed() })
	// The Machines of a reverted entry stop being outdated once its MachineDeployment is repointed.
	return changeHasArrived && !anotherIsOpen && !p.has(Entry.isReverted)
}

// degradedOutside returns an entry of another domain that lacks a Machine, or nil.
func (p *planner) degradedOutside(domain string) *Entry {
	return p.find(func(e Entry) bool {
		return e.Domain != domain && e.isDegraded() && !e.hasFailedRollout() && p.isInUse(e.Domain)
	})
}

// isInUse reports whether a pool is to stay in a domain. One that all are leaving holds no rollout up, since they may need that rollout to leave.
func (p *planner) isInUse(domain string) bool {
	return p.hasIn(domain, func(e Entry) bool { return !e.evacuated && e.Role == Rolls })
}

func (p *planner) isSoaking() bool {
	if p.turn.Stage == Recovering {
		return p.policy.Soak > 0
	}
	return p.turn.Stage == Soaking && p.at.Now.Before(p.turn.Since.Add(p.policy.Soak))
}

func (p *planner) soakWait() engine.Wait {
	if p.turn.Stage == Recovering {
		return engine.Wait{For: engine.SoakRestart, Domain: p.turn.Domain, Since: p.turn.Since}
	}
	return engine.Wait{For: engine.Soak, Domain: p.turn.Domain, Since: p.turn.Since, Until: p.turn.Since.Add(p.policy.Soak)}
}

// waitsInTurn lists all that keeps the present turn from ending.
func (p *planner) waitsInTurn() (waits []engine.Wait) {
	domain := p.turn.Domain
	switch {
	case p.turn.Stage == Checking:
		return p.checkWaits()
	case p.turn.Stage != Rolling:
		return nil
	case p.isPaused():
		return []engine.Wait{{For: engine.Resumption, Domain: domain, Since: p.turn.Since}}
	case slices.Contains(p.policy.Held, domain):
		return []engine.Wait{{For: engine.HeldDomain, Domain: domain, Since: p.turn.Since}}
	case p.at.Halted:
		return nil
	}
	for _, e := range p.entries {
		if e.Domain != domain || e.hasFinished() {
			continue
		}
		if volumes := p.volumeWaitsInTurn(e); len(volumes) > 0 {
			waits = append(waits, volumes...)
			continue
		}
		w := engine.Wait{For: engine.Removal, Entry: e.Name, Domain: domain, Since: p.lastProgress()}
		if e.opensInTurn() {
			w.For, w.Since = engine.UpToDateMachines, engine.Later(w.Since, e.degradedSince())
		}
		waits = append(waits, w)
	}
	return waits
}

// lastChange is when a Machine last became outdated.
func (p *planner) lastChange() (last time.Time) {
	for _, e := range p.entries {
		last = engine.Later(last, e.Deployment.LastOutdated())
	}
	return last
}

// lastProgress is when the rolling domain last got a new Machine. A large domain rolls for hours, and is not stuck for that.
func (p *planner) lastProgress() time.Time {
	last := p.turn.Since
	for _, e := range p.entries {
		if e.Domain == p.turn.Domain {
			last = engine.Later(last, e.Deployment.LastCreated())
		}
	}
	return last
}
