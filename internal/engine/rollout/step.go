package rollout

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
)

// Result is the rollout after a step.
type Result struct {
	Turn Turn
	// Open names the entries whose gates are to be open.
	Open []string
	// Domains says how far each domain has come, by its name.
	Domains map[string]Progress
	// Next is the domain that starts next, if one is ready for a turn. It is also empty for the entries without a domain.
	Next string
	// Approval is what would approve that turn.
	Approval Approval
	Waits    []engine.Wait
	// Check is what the rollout needs to know of the workload cluster, and Going lists the Machines whose local volumes matter to it.
	Check Check
	Going []engine.Machine
}

// HasNext reports whether a domain is ready for a turn, and waits for that.
func (r *Result) HasNext() bool { return r != nil && r.Approval != "" }

// Progress is how far a domain has come.
type Progress string

// A domain is done until a change reaches it.
const (
	DomainDone     Progress = "done"
	DomainRolling  Progress = "rolling"
	DomainChecking Progress = "checking"
	DomainSoaking  Progress = "soaking"
	DomainWaiting  Progress = "waiting"
	DomainSkipped  Progress = "skipped"
)

// Step takes the present turn to its next stage, starts the next domain's if nothing stands in the way, and says which gates are open.
func Step(policy Policy, turn Turn, entries []Entry, at engine.Moment) Result {
	p := planner{policy: policy, turn: turn, entries: slices.Clone(entries), at: at}
	slices.SortStableFunc(p.entries, func(a, b Entry) int { return policy.Order.Compare(a.Domain, b.Domain) })
	for i := range p.entries {
		p.entries[i].evacuated = slices.Contains(policy.Evacuated, p.entries[i].Domain)
	}

	if at.Advance && !at.Halted {
		p.advanceTurn()
	}

	p.askInTurn()

	var result Result
	if next := p.nextInOrder(); next != nil {
		result.Waits = p.askBeforeTurn(next.Domain, p.waitsBeforeTurn(next.Domain))
		if at.Advance && len(result.Waits) == 0 {
			p.turn = Turn{Domain: next.Domain, Stage: Rolling, Since: at.Now, Staged: p.staged()}
		} else {
			result.Next, result.Approval = next.Domain, p.approvalFor(next.Domain)
		}
	}

	result.Turn, result.Open, result.Domains = p.turn, p.openGates(), p.progress()
	result.Waits, result.Check, result.Going = append(result.Waits, p.waitsInTurn()...), p.check, p.going
	return result
}

// planner is a rollout while Step works on it.
type planner struct {
	policy Policy
	turn   Turn
	// entries are in the order of their domains.
	entries []Entry
	at      engine.Moment
	// check and going are what the workload cluster is asked about.
	check Check
	going []engine.Machine
}

// find returns the first entry that matches, or nil.
func (p *planner) find(match func(Entry) bool) *Entry {
	if i := slices.IndexFunc(p.entries, match); i >= 0 {
		return &p.entries[i]
	}
	return nil
}

func (p *planner) has(match func(Entry) bool) bool { return p.find(match) != nil }

func (p *planner) hasIn(domain string, match func(Entry) bool) bool {
	return p.has(func(e Entry) bool { return e.Domain == domain && match(e) })
}

// advanceTurn takes the present turn to its next stage, and ends the rollout after the last domain.
func (p *planner) advanceTurn() {
	domain, stage := p.turn.Domain, p.turn.Stage
	hasUnready := p.hasIn(domain, func(e Entry) bool { return e.opensInTurn() && e.Deployment.Has(engine.In(engine.Unready)) })
	switch {
	case !p.turn.UnderWay() || stage == Skipped:
	case slices.Contains(p.policy.Evacuated, domain):
		p.turn = p.turn.enter(Skipped, p.at.Now)
	case stage == Rolling:
		unfinished := p.hasIn(domain, func(e Entry) bool { return !e.hasFinished() })
		if p.at.Seen && !unfinished {
			p.turn = p.turn.enter(Checking, p.at.Now)
			p.advanceChecking()
		}
	case stage == Checking || stage == Retrying:
		p.advanceChecking()
	case p.hasIn(domain, Entry.isOutdated):
		p.turn = Turn{} // another change has come, and starts from the first domain
	case stage == Soaking && hasUnready:
		p.turn = p.turn.enter(Recovering, p.at.Now)
	case stage == Recovering && !hasUnready:
		p.turn = p.turn.enter(Soaking, p.at.Now)
	}
	if !p.turn.blocksNext() && !p.has(Entry.needsTurn) {
		p.turn = Turn{}
	}
}

// nextInOrder returns an entry of the domain that is to start next, or nil.
func (p *planner) nextInOrder() *Entry {
	next := p.find(func(e Entry) bool { return e.isReadyForTurn() && !p.turn.Rolls(e.Domain) })
	if next == nil || p.turn.blocksNext() {
		return next
	}
	if p.turn.Stage == Retrying {
		return p.find(func(e Entry) bool { return e.Domain == p.turn.Domain && e.isOutdated() })
	}
	// A domain whose rollout has failed goes first. It would hold up all others for good, and its turn degrades no further domain.
	if failed := p.find(Entry.hasFailedRollout); failed != nil {
		return failed
	}
	return next
}

func (p *planner) openGates() (open []string) {
	if p.at.Halted {
		return nil
	}
	atRest := !p.turn.UnderWay() && !p.has(Entry.needsTurn)
	for _, e := range p.entries {
		hasTurn := e.needsOpenGate() && p.turn.Rolls(e.Domain) && len(p.volumeWaitsInTurn(e)) == 0
		// With no Machine to lose and no template left to try first, an empty entry takes up the new template at once.
		needsNoTurn := e.isEmptyAndOutdated() && atRest
		if (hasTurn || needsNoTurn) && !p.isSuspended(e.Domain) {
			open = append(open, e.Name)
		}
	}
	return open
}

// isSuspended reports whether a domain's gates stay closed even in its turn.
func (p *planner) isSuspended(domain string) bool {
	return p.isPaused() || slices.Contains(p.policy.Held, domain)
}

func (p *planner) isPaused() bool { return p.policy.Closure.Cause == schedule.Paused }

func (p *planner) progress() map[string]Progress {
	domains := map[string]Progress{}
	for _, e := range p.entries {
		switch {
		case e.Role == Removed && !p.turn.Rolls(e.Domain):
		case e.evacuated:
			domains[e.Domain] = DomainSkipped
		case p.turn.Rolls(e.Domain):
			domains[e.Domain] = DomainRolling
		case e.Domain == p.turn.Domain && p.turn.Stage == Checking:
			domains[e.Domain] = DomainChecking
		case e.Domain == p.turn.Domain && p.isSoaking():
			domains[e.Domain] = DomainSoaking
		case e.needsTurn() || e.awaitsVersion():
			domains[e.Domain] = DomainWaiting
		case domains[e.Domain] == "":
			domains[e.Domain] = DomainDone
		}
	}
	return domains
}
