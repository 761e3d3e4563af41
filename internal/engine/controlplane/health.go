package controlplane

import (
	"slices"
	"time"
)

// flickerPeriod is how long a Machine can seem unavailable after one failed call to etcd. That is no reason to advise a restore.
const flickerPeriod = time.Minute

// isStarting reports whether a member is the one that the control plane is adding, and is still in good time.
func (s Situation) isStarting(m Member) bool {
	isNewest := m.Name == s.Members[len(s.Members)-1].Name
	inTime := !s.StuckAfter.Exceeded(m.CreatedAt, s.Now)
	return isNewest && !m.Available && !m.Deleting && !s.layout().isOutside(m) && inTime
}

// Failed returns the members that should be available and are not.
func (s Situation) Failed() []Member {
	return s.where(func(m Member) bool { return !m.Available && !m.Deleting && !s.isStarting(m) })
}

func (s Situation) hasStayedUnavailable(m Member) bool {
	return s.Now.Sub(m.UnavailableSince) >= flickerPeriod
}

// quorumWait is for a control plane in which the available members are no majority.
func (s Situation) quorumWait() Awaited {
	failed := s.Failed()
	if len(failed) == 0 || len(failed) < s.Available() {
		return ""
	}
	lasting := 0
	for _, m := range failed {
		if s.hasStayedUnavailable(m) {
			lasting++
		}
	}
	if others := s.Available() + len(failed) - lasting; lasting < others {
		return QuorumReturn
	}
	return QuorumRestore
}

// failedMembersWait is for members that will not come back. The control plane adds no Machine beside even one of them.
func (s Situation) failedMembersWait() Awaited {
	failed := s.Failed()
	isHopeless := func(m Member) bool { return s.IsEvacuated(m) || s.StuckAfter.Exceeded(m.UnavailableSince, s.Now) }
	if !slices.ContainsFunc(failed, isHopeless) {
		return ""
	}
	// faultline deletes those in an evacuated domain itself, once the provider has caught up. The user should hear of that wait.
	allEvacuated := !slices.ContainsFunc(failed, func(m Member) bool { return !s.IsEvacuated(m) })
	if wait := s.providerWait(); wait != "" && wait != ProviderRepair && s.IsMovable() && allEvacuated {
		return wait
	}
	return FailedMembersRemoval
}

// availabilityWait is for any member that is not available.
func (s Situation) availabilityWait() Awaited {
	// While the control plane rolls, its new Machines are expected to be unavailable.
	if s.FirstUnavailable() == nil || s.isRolling() {
		return ""
	}
	return MemberAvailability
}

// dead returns the members that have failed in evacuated domains, once deleting them is all that the control plane waits for: the
// others are available and have a quorum, and a successor would be created elsewhere.
func (s Situation) dead() []Member {
	if s.Object == nil || !s.IsMovable() || firstOf(s.quorumWait, s.pauseWait, s.providerWait) != "" {
		return nil
	}
	failed := s.Failed()
	for _, m := range failed {
		if isDead := m.Silent || s.hasStayedUnavailable(m); !isDead || !s.IsEvacuated(m) {
			return nil
		}
	}
	return failed
}

// UnsteadyDomains lists those of the control plane's domains that may fail again.
func (s Situation) UnsteadyDomains() []string {
	return slices.DeleteFunc(slices.Clone(s.Domains), func(domain string) bool { return !slices.Contains(s.Unsteady, domain) })
}

// steadinessWait keeps the control plane from moving into such a domain. Leaving an evacuated one does not wait for that.
func (s Situation) steadinessWait() Awaited {
	if len(s.UnsteadyDomains()) == 0 || s.IsEvacuating() {
		return ""
	}
	return SteadyDomains
}
