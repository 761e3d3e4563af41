package controlplane

import (
	"cmp"
	"slices"
	"time"
)

// UsableDomains lists those of the control plane's domains in which the provider can make a member that faultline places.
func (s Situation) UsableDomains() []string {
	return slices.DeleteFunc(slices.Clone(s.Domains), func(domain string) bool {
		return !s.Provider.TakesAny && !slices.Contains(s.Provider.Offered, domain)
	})
}

// NextDomain chooses the domain of the member that the control plane is creating: the one with the fewest up-to-date members,
// and then with the fewest members. It depends on the members alone, so a retry gets the same one. It is "" if no domain is usable.
func (s Situation) NextDomain() string {
	// The members that faultline's own rollout.after has made outdated are to stay.
	isReplacing := slices.ContainsFunc(s.Members, func(m Member) bool { return m.MarkedByUs && !m.Deleting })
	var leaving, outdated, others []string
	upToDate, staying := map[string]int{}, map[string]int{}
	for _, m := range s.Members {
		switch {
		case m.Deleting || m.MarkedByUs || m.MarkedByUser:
			leaving = append(leaving, m.Domain)
			continue
		case m.Outdated && !isReplacing:
			outdated = append(outdated, m.Domain)
		default:
			others = append(others, m.Domain)
			upToDate[m.Domain]++
		}
		staying[m.Domain]++
	}
	// Of equal domains it is that of the member that goes next, so that the spread holds at every step. The control plane
	// removes the outdated members outside the offered domains first, and otherwise the oldest.
	unoffered := slices.DeleteFunc(slices.Clone(outdated), func(domain string) bool { return slices.Contains(s.Provider.Offered, domain) })
	usable := s.UsableDomains()
	candidates := slices.DeleteFunc(slices.Concat(leaving, unoffered, outdated, others, usable), func(domain string) bool { return !slices.Contains(usable, domain) })
	if len(candidates) == 0 {
		return ""
	}
	return slices.MinFunc(candidates, func(a, b string) int {
		return cmp.Or(cmp.Compare(upToDate[a], upToDate[b]), cmp.Compare(staying[a], staying[b]))
	})
}

// surge returns the rollout.after that has a member's successor created, and the domains in which that may happen.
// The time is zero for a control plane that is moved by its replicas.
func (s Situation) surge(leaving Member) (after time.Time, domains []string) {
	switch {
	case s.ByReplicas:
		domains = s.layout().nextDomains(0)
	case s.Placed:
		after = s.Members[0].CreatedAt.Add(time.Second)
	default:
		return s.layout().rolloutAfter(leaving)
	}
	if s.Placed {
		s.Members, s.Provider.TakesAny = slices.Clone(s.Members), true // the replacement waits for the provider
		s.Member(leaving.Name).MarkedByUs = true
		domains = []string{s.NextDomain()}
	}
	return after, domains
}
