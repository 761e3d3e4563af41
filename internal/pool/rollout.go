package pool

import (
	"cmp"
	"slices"
	"time"
)

// Policy is how a change goes through the domains.
type Policy struct {
	// Order names the domains that go first. The others follow by name.
	Order []string
	Soak  time.Duration
	// Manual says that a turn needs approval before the next, and Approved that the present one has it.
	Manual, Approved bool
	Paused           bool
	// Evacuated lists the domains that get no turn.
	Evacuated []string
	// Held lists those whose turn waits, since they are silent or recovering.
	Held []string
	// ControlPlaneSince is when the control plane's Machines became outdated. It is zero while none is.
	ControlPlaneSince time.Time
}

// Compare orders two domains.
func (p Policy) Compare(a, b string) int {
	rank := func(domain string) int {
		if i := slices.Index(p.Order, domain); i >= 0 {
			return i
		}
		return len(p.Order)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// Stage is how far a domain's turn has come.
type Stage string

const (
	// Rolling has the domain's gates open.
	Rolling Stage = "Rolling"
	// Soaking follows once the domain is up to date and available. It lasts until the next domain starts.
	Soaking Stage = "Soaking"
	// Recovering is Soaking while a Machine is unavailable. The soak then starts again.
	Recovering Stage = "Recovering"
	// Skipped is for a domain that was evacuated during its turn.
	Skipped Stage = "Skipped"
)

// Turn is all that a rollout has to remember. It is zero between rollouts.
type Turn struct {
	Domain string `json:"domain"`
	Stage  Stage  `json:"stage"`
	// Since is when the stage began.
	Since time.Time `json:"since"`
	// Ended is when the domain stopped rolling. An approval names it, so that it counts for no later turn.
	Ended time.Time `json:"ended,omitzero"`
}

// Rolls reports whether it is a domain's turn to lose Machines.
func (t Turn) Rolls(domain string) bool { return t.Stage == Rolling && t.Domain == domain }

// Progress is what a user is told of a domain.
type Progress string

// A domain is done until a change reaches it.
const (
	DomainDone    Progress = "done"
	DomainRolling Progress = "rolling"
	DomainSoaking Progress = "soaking"
	DomainWaiting Progress = "waiting"
	DomainSkipped Progress = "skipped"
)

// Rollout is the next state of the gates.
type Rollout struct {
	Turn Turn
	// Gates are by entry, and Domains by name.
	Gates   map[string]Gate
	Domains map[string]Progress
	// Next is the domain that starts next, if one is due.
	Next  string
	Waits []Wait
}

// quiet is how long no Machine must have become outdated before a domain starts. Cluster API hands a change
// to one MachineDeployment after another, and nothing tells when it has reached the first domain in the order.
const quiet = 10 * time.Second

// Roll returns the gates as they are to be now.
func Roll(policy Policy, turn Turn, members []Member, at Moment) Rollout {
	r := roller{policy: policy, turn: turn, members: slices.Clone(members), at: at}
	slices.SortStableFunc(r.members, func(a, b Member) int { return policy.Compare(a.Domain, b.Domain) })
	for i := range r.members {
		r.members[i].evacuated = slices.Contains(policy.Evacuated, r.members[i].Domain)
	}
	if at.Advance && !at.Halted {
		r.endTurn()
	}
	next, waits := r.next()
	if at.Advance && next != nil && len(waits) == 0 {
		r.turn, next = Turn{Domain: next.Domain, Stage: Rolling, Since: at.Now}, nil
	}
	result := Rollout{Turn: r.turn, Gates: map[string]Gate{}, Domains: r.progress(), Waits: append(waits, r.rolling()...)}
	if next != nil {
		result.Next = next.Domain
	}
	atRest := r.turn.Stage == "" && r.find(Member.pending) == nil
	for _, m := range r.members {
		// With no Machine to lose and no template to try first, an empty entry takes up the new template at once.
		opens := m.rolls() && r.turn.Rolls(m.Domain) || m.idle() && atRest
		if result.Gates[m.Entry] = Closed; opens && !policy.Paused && !slices.Contains(policy.Held, m.Domain) && !at.Halted {
			result.Gates[m.Entry] = Open
		}
	}
	return result
}

type roller struct {
	policy Policy
	turn   Turn
	// members are in the order of their domains.
	members []Member
	at      Moment
}

// find returns the first member that matches, or nil.
func (r *roller) find(match func(Member) bool) *Member {
	if i := slices.IndexFunc(r.members, match); i >= 0 {
		return &r.members[i]
	}
	return nil
}

// inTurn reports whether a member in the turn's domain matches.
func (r *roller) inTurn(match func(Member) bool) bool {
	return r.find(func(m Member) bool { return m.Domain == r.turn.Domain && match(m) }) != nil
}

// endTurn takes the present turn to its next stage.
func (r *roller) endTurn() {
	enter := func(stage Stage) {
		if r.turn.Stage == Rolling {
			r.turn.Ended = r.at.Now
		}
		r.turn.Stage, r.turn.Since = stage, r.at.Now
	}
	unready := r.inTurn(func(m Member) bool { return m.rolls() && m.Deployment.find(in(Unready)) != nil })
	switch stage := r.turn.Stage; {
	case stage == "" || stage == Skipped:
	case slices.Contains(r.policy.Evacuated, r.turn.Domain):
		enter(Skipped)
	case stage == Rolling:
		if r.at.Seen && !r.inTurn(func(m Member) bool { return !m.finished() }) {
			enter(Soaking)
		}
	case r.inTurn(Member.outdated):
		r.turn = Turn{} // another change has come, and starts from the first domain
	case stage == Soaking && unready:
		enter(Recovering)
	case stage == Recovering && !unready:
		enter(Soaking)
	}
	if r.turn.Stage != Rolling && r.find(Member.pending) == nil {
		r.turn = Turn{}
	}
}

// next returns a member of the domain that is to start next, and what keeps that from starting now.
func (r *roller) next() (first *Member, waits []Wait) {
	first = r.find(func(m Member) bool { return m.due() && !r.turn.Rolls(m.Domain) })
	if first == nil {
		return nil, nil
	}
	if r.turn.Stage == Rolling {
		return first, []Wait{{For: Rolled, Domain: r.turn.Domain, Since: r.lastProgress()}}
	}
	// Such a domain would hold up all others for good, and its turn makes no further one weak.
	first = cmp.Or(r.find(Member.halted), first)
	var changed time.Time
	for _, m := range r.members {
		changed = later(changed, m.Deployment.latest(outdatedAt))
	}
	since := later(r.turn.Since, changed)
	wait := func(holds bool, awaited Awaited, since time.Time) {
		if holds {
			waits = append(waits, Wait{For: awaited, Domain: first.Domain, Since: cmp.Or(since, r.at.Written)})
		}
	}
	wait(r.policy.Paused, Resumption, since)
	wait(slices.Contains(r.policy.Held, first.Domain), HeldDomain, since)
	if r.soaking() {
		waits = append(waits, Wait{For: Soak, Domain: r.turn.Domain, Since: r.turn.Since, Until: r.turn.Since.Add(r.policy.Soak)})
	}
	wait(r.turn.Stage != "" && r.policy.Manual && !r.policy.Approved, Approval, since)
	if r.at.Halted {
		wait(len(waits) == 0, Gates, r.at.Now)
		return first, waits
	}
	if m := r.find(func(m Member) bool { return m.Domain != first.Domain && m.weak() && !m.halted() && r.uses(m.Domain) }); m != nil {
		waits = append(waits, Wait{For: OtherDomain, Entry: m.Entry, Domain: m.Domain, Since: later(since, cmp.Or(m.weakSince(), r.at.Written))})
	}
	awaitsVersion := r.find(func(m Member) bool { return m.Domain == first.Domain && m.awaitsVersion() }) != nil
	wait(awaitsVersion, Version, later(since, r.policy.ControlPlaneSince))
	wait(!awaitsVersion && r.turn.Stage == "" && !r.policy.ControlPlaneSince.IsZero(), ControlPlane, later(since, r.policy.ControlPlaneSince))
	unsettled := r.find(func(m Member) bool {
		reverted := m.Deployment != nil && m.Deployment.Reverted
		return reverted || m.Domain != first.Domain && !m.closed()
	})
	wait(len(waits) == 0 && (!r.at.Seen || r.at.Now.Sub(changed) < quiet || unsettled != nil), Gates, later(since, r.at.Written))
	return first, waits
}

func (r *roller) soaking() bool {
	return r.policy.Soak > 0 && r.turn.Stage == Recovering || r.turn.Stage == Soaking && r.at.Now.Before(r.turn.Since.Add(r.policy.Soak))
}

// lastProgress is when the rolling domain last got a new Machine. A large domain rolls for hours, and is not stuck for that.
func (r *roller) lastProgress() time.Time {
	last := r.turn.Since
	for _, m := range r.members {
		if m.Domain == r.turn.Domain {
			last = later(last, m.Deployment.latest(madeAt))
		}
	}
	return last
}

// rolling returns what the rolling domain waits for.
func (r *roller) rolling() (waits []Wait) {
	if r.turn.Stage != Rolling {
		return nil
	}
	if r.policy.Paused {
		return []Wait{{For: Resumption, Domain: r.turn.Domain, Since: r.turn.Since}}
	}
	if slices.Contains(r.policy.Held, r.turn.Domain) {
		return []Wait{{For: HeldDomain, Domain: r.turn.Domain, Since: r.turn.Since}}
	}
	for _, m := range r.members {
		if m.Domain != r.turn.Domain || m.finished() || r.at.Halted {
			continue
		}
		w := Wait{For: Removal, Entry: m.Entry, Domain: m.Domain, Since: r.lastProgress()}
		if m.rolls() {
			w.For, w.Since = UpToDate, later(w.Since, m.weakSince())
		}
		waits = append(waits, w)
	}
	return waits
}

func (r *roller) progress() map[string]Progress {
	domains := map[string]Progress{}
	for _, m := range r.members {
		switch {
		case m.Role == Removed && !r.turn.Rolls(m.Domain):
		case m.evacuated:
			domains[m.Domain] = DomainSkipped
		case r.turn.Rolls(m.Domain):
			domains[m.Domain] = DomainRolling
		case m.Domain == r.turn.Domain && r.soaking():
			domains[m.Domain] = DomainSoaking
		case m.pending() || m.awaitsVersion():
			domains[m.Domain] = DomainWaiting
		case domains[m.Domain] == "":
			domains[m.Domain] = DomainDone
		}
	}
	return domains
}

// uses reports whether a pool is to stay in a domain. One that all are leaving holds no rollout up, since they may need that rollout to leave.
func (r *roller) uses(domain string) bool {
	return r.find(func(m Member) bool { return m.Domain == domain && !m.evacuated && m.Role == Rolls }) != nil
}
