package controlplane

import (
	"cmp"
	"slices"
)

// waitBeforeReplacement returns the gravest thing that keeps a replacement from starting, or "".
// Each check may count on those before it: after blockerWait there is an Object.
func (s Situation) waitBeforeReplacement() Awaited {
	return firstOf(s.quorumWait, s.blockerWait, s.pauseWait, s.failedMembersWait, s.scheduleWait, s.availabilityWait,
		s.steadinessWait, s.providerWait, s.busyWait, s.usersMarkWait, s.retryWait)
}

func firstOf(checks ...func() Awaited) Awaited {
	for _, check := range checks {
		if wait := check(); wait != "" {
			return wait
		}
	}
	return ""
}

// replacementWait is for a replacement that is under way.
func (s Situation) replacementWait(r Replacement) Awaited {
	if wait := firstOf(s.quorumWait, s.failedMembersWait); wait != "" {
		return wait
	}
	if s.StuckAfter.Exceeded(r.Since, s.Now) && !slices.ContainsFunc(s.Members, s.isStarting) {
		return OverdueSuccessor
	}
	return Successor
}

func (s Situation) rolloutByAgeWait() Awaited {
	return cmp.Or(s.quorumWait(), s.failedMembersWait(), RolloutByAge)
}

// blockerWait is for a control plane that is not faultline's to move, or not yet.
func (s Situation) blockerWait() Awaited {
	switch {
	case s.Blocker == UnsupportedKind, s.ByReplicas && !s.IsMovable():
		return cmp.Or(s.failedMembersWait(), ManualDeletion)
	case s.Object == nil:
		return Creation
	case s.isRolling() && !s.IsMovable():
		return cmp.Or(s.failedMembersWait(), s.busyWait())
	case s.TopologyAfter.After(s.Now) || s.Object.Marks.After.After(s.Now):
		return RolloutAfter
	case !s.IsMovable():
		return cmp.Or(s.failedMembersWait(), ManualRollout)
	}
	return ""
}

func (s Situation) pauseWait() Awaited {
	if s.ClusterPaused || s.Object.Paused {
		return Unpause
	}
	return ""
}

// scheduleWait holds up neither an evacuation nor faultline replace.
func (s Situation) scheduleWait() Awaited {
	if s.Closed && !s.IsEvacuating() && !slices.ContainsFunc(s.Members, isRequested) {
		return Schedule
	}
	return ""
}

// providerWait is for a moment at which a new Machine would not be created where, or as, it should.
func (s Situation) providerWait() Awaited {
	p := s.Provider
	omitsDomain := len(s.UsableDomains()) < len(s.Domains)
	switch {
	case len(p.Undefined) > 0:
		return NewDefinition
	case len(p.Unreadable) > 0 && !s.IsEvacuating():
		// An evacuation goes on. A successor that gets an earlier definition is replaced once more.
		return ReadableDefinition
	case s.Placed && s.Object != nil && !s.Object.Labelled:
		return TopologyReconcile
	case slices.Equal(p.Offered, s.Domains), s.Placed && !omitsDomain:
		return ""
	case p.MayOmitDomains && (p.KeepsDomains || omitsDomain):
		return ProviderRepair
	}
	return ProviderOffer
}

// WithdrawnDomains lists the domains that the provider still offers, although they are no longer the control plane's.
func (s Situation) WithdrawnDomains() []string {
	return slices.DeleteFunc(slices.Clone(s.Provider.Offered), func(domain string) bool { return slices.Contains(s.Domains, domain) })
}

func (s Situation) withdrawalWait() Awaited {
	if !s.Placed && len(s.WithdrawnDomains()) > 0 {
		return Withdrawal
	}
	return ""
}

// busyWait does not wait for the workers: their upgrade can be deferred for good, or be stuck in the domain that is being left.
func (s Situation) busyWait() Awaited {
	switch {
	case s.isRolling() && s.Object.Marks.Domains == s.domainsMark():
		return s.rolloutByAgeWait()
	case s.isRolling():
		return OtherRollout
	case s.UpgradePending:
		return PendingUpgrade
	case !s.TopologySeen:
		return TopologyReconcile
	case s.Object.EtcdUnhealthy:
		return EtcdHealth
	}
	return ""
}

// isRolling reports whether the control plane is scaling, upgrading or rolling out, or its status is yet to tell.
func (s Situation) isRolling() bool {
	o, after := s.Object, s.Object.Marks.After
	statusAtRest := o.Observed && !o.RollingOut && o.UpToDate == o.Replicas && int(o.Replicas) == len(s.Members)
	expired := func(m Member) bool { return m.CreatedAt.Before(after) && !after.After(s.Now) }
	return !statusAtRest || slices.ContainsFunc(s.Members, isDeleting) || slices.ContainsFunc(s.Members, expired)
}

// WronglyMarked returns a well-placed member that the user has marked with delete-machine, or nil.
func (s Situation) WronglyMarked() *Member {
	return s.find(func(m Member) bool { return m.MarkedByUser && !s.layout().isMisplaced(m) })
}

func (s Situation) usersMarkWait() Awaited {
	if s.WronglyMarked() != nil {
		return UsersMark
	}
	return ""
}

// retryWait keeps rebalancing from looping.
func (s Situation) retryWait() Awaited {
	if s.Object.Marks.Domains == s.domainsMark() {
		return RetryPermission
	}
	return ""
}
