package rollout

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Check is what a rollout needs to know of the workload cluster. The zero value is nothing.
type Check struct {
	Domain string `json:"domain"`
	When   When   `json:"when"`
}

// When is a Check's place in a domain's turn.
type When string

const (
	// BeforeTurn asks whether the workloads can spare the domain's Pods.
	BeforeTurn When = "Before"
	// DuringTurn asks nothing. How ready the workloads were before must be remembered meanwhile.
	DuringTurn When = "During"
	// AfterTurn asks whether they are as ready as they were.
	AfterTurn When = "After"
)

// Verdict is the answer to a Check.
type Verdict struct {
	Check Check
	// Awaited is empty if the turn may go on.
	Awaited engine.Awaited
	At      time.Time
}

// awaitedFor returns what keeps a check from passing, or "".
func (p *planner) awaitedFor(check Check) engine.Awaited {
	switch v := p.policy.Verdict; {
	case !p.policy.WaitsForWorkloads || check.When == DuringTurn:
		return ""
	case v.Check != check || v.At.Before(p.turn.Since):
		return engine.WorkloadReport
	default:
		return v.Awaited
	}
}

// advanceChecking takes a turn that is Checking or Retrying to its next stage.
func (p *planner) advanceChecking() {
	awaited := p.awaitedFor(Check{p.turn.Domain, AfterTurn})
	switch changedAgain := p.hasIn(p.turn.Domain, Entry.isOutdated); {
	case p.turn.Stage == Retrying && !changedAgain:
		p.turn = p.turn.enter(Checking, p.at.Now)
	case p.turn.Stage == Retrying:
	case changedAgain && awaited == engine.Workloads:
		p.turn = p.turn.enter(Retrying, p.at.Now)
	case changedAgain && awaited == "":
		p.turn = Turn{}
	case awaited == "":
		p.turn = p.turn.enter(Soaking, p.at.Now)
	}
}

// askBeforeTurn adds the workload cluster to the waits of a turn that is about to start. While it waits for
// anything that can last, the answer would be stale by the time that it counts, and so nothing is asked.
func (p *planner) askBeforeTurn(domain string, others []engine.Wait) []engine.Wait {
	isAboutToStart := !slices.ContainsFunc(others, func(w engine.Wait) bool { return w.For != engine.ClosedGates })
	if !p.policy.WaitsForWorkloads || !isAboutToStart || p.at.Halted {
		return others
	}
	p.check, p.going = Check{domain, BeforeTurn}, p.outdatedIn(domain)
	if p.turn.Stage == Retrying {
		p.check.When = DuringTurn
	}
	waits := p.checkWaits()
	for _, e := range p.entries {
		if e.Domain == domain {
			waits = append(waits, engine.VolumeWaits(e.Name, domain, e.outdated(), p.at)...)
		}
	}
	for i := range waits {
		waits[i].Since = engine.Later(waits[i].Since, p.freeSince())
	}
	// A look is worth waiting for only once nothing that is known stands in the way.
	known := slices.DeleteFunc(slices.Clone(waits), func(w engine.Wait) bool { return w.For == engine.WorkloadReport })
	switch {
	case len(known) > 0:
		return known
	case len(others) > 0:
		return others
	}
	return waits
}

// askInTurn says what the present turn needs to know.
func (p *planner) askInTurn() {
	switch domain := p.turn.Domain; {
	case !p.policy.WaitsForWorkloads:
	case p.turn.Stage == Checking:
		p.check = Check{domain, AfterTurn}
	case p.turn.Stage == Rolling && !p.isSuspended(domain):
		p.check, p.going = Check{domain, DuringTurn}, p.outdatedIn(domain)
	case p.turn.Stage == Rolling || p.turn.Stage == Retrying:
		p.check = Check{domain, DuringTurn}
	}
}

func (p *planner) checkWaits() []engine.Wait {
	if awaited := p.awaitedFor(p.check); awaited != "" {
		return []engine.Wait{{For: awaited, Domain: p.check.Domain, Since: p.at.WorkloadsSince}}
	}
	return nil
}

func (p *planner) outdatedIn(domain string) (machines []engine.Machine) {
	for _, e := range p.entries {
		if e.Domain == domain {
			machines = append(machines, e.outdated()...)
		}
	}
	return machines
}

// volumeWaitsInTurn lists what keeps an entry's gate closed in its domain's turn. A gate opens only for Machines that are known
// to be free to go. It closes again for a volume that turns up, but not because the workload cluster has stopped answering.
func (p *planner) volumeWaitsInTurn(e Entry) []engine.Wait {
	if !p.policy.WaitsForWorkloads {
		return nil
	}
	waits := engine.VolumeWaits(e.Name, e.Domain, e.outdated(), p.at)
	return slices.DeleteFunc(waits, func(w engine.Wait) bool { return w.For == engine.WorkloadReport && !e.Deployment.Paused })
}
