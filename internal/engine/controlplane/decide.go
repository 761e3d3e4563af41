package controlplane

import (
	"cmp"
	"slices"
)

// Decision is what is to be written, and what the control plane waits for.
type Decision struct {
	// Marks are to be on the control plane. Their replacement's Machine, and no other, is to be marked with delete-machine.
	Marks Marks
	// Dead names the members that faultline is to delete itself, because the control plane adds no Machine beside them.
	Dead []string
	// Wait is empty for a control plane that needs nothing.
	Wait Awaited
}

// Decide takes one step. It starts a replacement only for a control plane that is out of balance, at rest and healthy.
func (s Situation) Decide() Decision {
	var marks Marks
	if s.Object != nil {
		marks = s.Object.Marks
	}
	if dead := s.dead(); len(dead) > 0 && !s.maySurge(marks) {
		return Decision{Marks: marks, Dead: Names(dead), Wait: DeadMembersDeletion}
	}
	switch marks.Replacement.Phase {
	case Surging, Withdrawing:
		return s.whileSurging(marks)
	case Removing:
		return s.whileRemoving(marks)
	}
	return s.atRest(marks)
}

// maySurge reports whether the control plane has been asked for a Machine, and may add more than that one for as long as the request stands.
func (s Situation) maySurge(marks Marks) bool {
	return marks.Replacement.Phase == Surging && (!s.ByReplicas || len(s.Members) <= int(s.Object.Replicas))
}

// atRest is for a control plane that has no replacement under way.
func (s Situation) atRest(marks Marks) Decision {
	wasQueued := marks.Replacement.Phase == Queued
	marks.Replacement = Replacement{}
	switch {
	case !s.FollowsDomains():
		return Decision{Marks: marks.cleared(), Wait: Stranded}
	case s.Blocker == LeftInPlace:
		return Decision{Marks: marks.cleared(), Wait: cmp.Or(s.quorumWait(), EvacuationEnd)}
	case s.Moves() == 0 && marks.Domains != "" && s.isRolling():
		return Decision{Marks: marks, Wait: s.rolloutByAgeWait()}
	case s.Moves() == 0:
		return Decision{Marks: marks.cleared(), Wait: s.withdrawalWait()}
	}
	if wait := s.waitBeforeReplacement(); wait != "" {
		return Decision{Marks: marks, Wait: wait}
	}

	leaving := s.NextToGo()
	after, _ := s.surge(leaving)
	switch {
	case after.After(s.Now):
		return Decision{Marks: marks, Wait: NextSecond}
	case !s.HasFleetTurn:
		marks.Replacement.Phase = Queued
		if wasQueued {
			return Decision{Marks: marks, Wait: FleetTurn}
		}
		return Decision{Marks: marks, Wait: FleetQueue}
	}
	r := Replacement{Phase: Surging, Machine: leaving.Name, Since: s.Now, Distance: s.layout().distance(), Settings: s.Settings, After: after, Previous: marks.After}
	return Decision{Marks: Marks{After: after, Domains: s.domainsMark(), Replacement: r}, Wait: s.replacementWait(r)}
}

// whileSurging takes its request for a Machine back as soon as that has acted, or should no longer act. It gives the replacement up only once no
// Machine can be on its way.
func (s Situation) whileSurging(marks Marks) Decision {
	r, leaving := marks.Replacement, s.Member(marks.Replacement.Machine)
	hasActed := leaving == nil || leaving.Deleting || len(s.Members) > int(s.Object.Replicas)
	switch {
	case hasActed && s.ByReplicas && leaving != nil && !leaving.Deleting && !s.canSpare(s.surplus(*leaving)):
		// Without the extra replica the control plane would remove a running member at once.
		marks.Replacement.Phase = Surging
		return Decision{Marks: marks, Wait: s.replacementWait(r)}
	case hasActed:
		return s.whileRemoving(marks.afterSurge(Removing, s.Now))
	case r.Phase == Withdrawing && s.Object.Observed:
		return Decision{Marks: marks.cleared(), Wait: StatusUpdate}
	case r.Phase == Withdrawing:
		return Decision{Marks: marks, Wait: StatusUpdate}
	}
	allAvailable := s.Available() == int(s.Object.Replicas)
	if s.ByReplicas && !s.Object.Observed && allAvailable && !s.StuckAfter.Exceeded(r.Since, s.Now) {
		// A Machine may be on its way. If it found the replica gone, a running member would be removed beside it, so it is let come, and may go itself.
		return Decision{Marks: marks, Wait: s.replacementWait(r)}
	}
	stillSafe := allAvailable && !s.UpgradePending && s.providerWait() == "" && s.usersMarkWait() == ""
	stillWanted := s.IsMovable() && marks.Domains == s.domainsMark() && s.layout().isMisplaced(*leaving)
	stillOurs := marks.After.Equal(r.After)
	if !stillSafe || !stillWanted || !stillOurs {
		return Decision{Marks: marks.afterSurge(Withdrawing, s.Now), Wait: StatusUpdate}
	}
	return Decision{Marks: marks, Wait: s.replacementWait(r)}
}

// canSpare reports whether all members but this one are available.
func (s Situation) canSpare(name string) bool {
	return !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Name != name && (!m.Available || m.Deleting) })
}

// whileRemoving keeps the right Machine marked until the control plane has its size again.
func (s Situation) whileRemoving(marks Marks) Decision {
	r, leaving := &marks.Replacement, s.Member(marks.Replacement.Machine)
	if marks.Domains != s.domainsMark() || r.Settings != s.Settings {
		r.Distance = 0
	}
	extra := len(s.Members) - int(s.Object.Replicas)
	didNotHelp := r.Distance > 0 && s.layout().distance() >= r.Distance
	switch {
	case slices.ContainsFunc(s.Members, isDeleting), leaving == nil && extra < 0:
		// A Machine is on its way out, or the successor of one that went first is yet to be created.
	case leaving != nil && extra > 0:
		if surplus := s.surplus(*leaving); surplus != leaving.Name {
			r.Machine, r.Since = surplus, s.Now
		}
	case leaving == nil && extra == 0 && didNotHelp:
		// The mark of the domains stays, and keeps rebalancing from looping.
		return Decision{Marks: Marks{After: marks.After, Domains: marks.Domains}, Wait: RetryPermission}
	default:
		return Decision{Marks: marks.cleared(), Wait: StatusUpdate}
	}
	return Decision{Marks: marks, Wait: s.replacementWait(*r)}
}

// surplus chooses again which Machine goes, now that the successor exists. Where the successor is not needed
// after all, as after an undo, it goes itself, and the running member stays.
func (s Situation) surplus(leaving Member) string {
	l, successor := s.layout(), s.Members[len(s.Members)-1]
	// A successor that is a newer version belongs to an upgrade, which would only create it again.
	isUpgrade := s.Object.UpToDate != int32(len(s.Members))
	helps := l.without(successor).distance() > l.without(leaving).distance()
	// With fewer than three members, removing one that is half way into etcd could cost the quorum.
	if isUpgrade || helps || s.IsEvacuated(leaving) || s.Object.Replicas < 3 {
		return leaving.Name
	}
	return successor.Name
}

// NextToGo chooses the Machine to replace in a control plane that is out of balance.
// One that the user has marked goes first, whatever faultline does.
func (s Situation) NextToGo() Member {
	l := s.layout()
	candidates := l.misplaced()
	// The youngest of a crowded domain is the one that has just been created there, if any has.
	slices.Reverse(candidates)
	for _, urgent := range []func(Member) bool{func(m Member) bool { return m.MarkedByUser }, s.IsEvacuated, isRequested, l.isOutside, l.mustGo} {
		if i := slices.IndexFunc(candidates, urgent); i >= 0 {
			return candidates[i]
		}
	}
	return candidates[0]
}

// Moves is the fewest replacements that end in balance.
func (s Situation) Moves() int { return s.layout().moves() }

// AllToGo returns the members that those replacements take, in their order.
func (s Situation) AllToGo() (going []Member) {
	for len(s.layout().misplaced()) > 0 {
		m := s.NextToGo()
		going, s.Members = append(going, m), s.layout().afterReplacing(m).members
	}
	return going
}

// SuccessorDomains returns the domains in which the control plane may create the successor of a member.
func (s Situation) SuccessorDomains(m Member) []string {
	_, domains := s.surge(m)
	return domains
}

// HasStaleMembers reports whether a member is to be replaced wherever it is.
func (s Situation) HasStaleMembers() bool { return slices.ContainsFunc(s.Members, s.layout().mustGo) }

func (s Situation) layout() layout {
	return layout{members: s.Members, domains: s.Domains, takesRequests: s.IsMovable()}
}
