package controlplane

import (
	"cmp"
	"slices"
	"time"
)

// layout is the control plane's members, oldest first, and the domains where they belong.
type layout struct {
	members []Member
	domains []string
	// takesRequests says that faultline can replace a member when the user asks for that.
	takesRequests bool
}

// mustGo reports whether a member is to be replaced wherever it is.
func (l layout) mustGo(m Member) bool { return m.Stale || m.ReplacementRequested && l.takesRequests }

func (l layout) isOutside(m Member) bool { return !slices.Contains(l.domains, m.Domain) }

// moves is the fewest replacements that end in balance: every member is in one of the domains, and their counts differ by at most one.
func (l layout) moves() int {
	if len(l.domains) == 0 {
		return 0
	}
	counts := make([]int, len(l.domains))
	for _, m := range l.members {
		if i := slices.Index(l.domains, m.Domain); i >= 0 && !l.mustGo(m) {
			counts[i]++
		}
	}
	share, remainder, staying := len(l.members)/len(l.domains), len(l.members)%len(l.domains), 0
	for _, count := range counts {
		staying += min(count, share)
		if count > share && remainder > 0 {
			staying++
			remainder--
		}
	}
	return len(l.members) - staying
}

// distance falls with every replacement that helps. A member that must go counts twice, because the control plane
// does not know that it is to go, and so may put its successor in another domain.
func (l layout) distance() int {
	distance := l.moves()
	for _, m := range l.members {
		if l.mustGo(m) {
			distance++
		}
	}
	return distance
}

func (l layout) without(gone Member) layout {
	l.members = slices.DeleteFunc(slices.Clone(l.members), func(m Member) bool { return m.Name == gone.Name })
	return l
}

// with adds a member that is yet to be created. Its name is none that a Machine can have.
func (l layout) with(domain string, replaced Member) layout {
	l.members = append(slices.Clip(l.members), Member{Name: "successor of " + replaced.Name, Domain: domain})
	return l
}

// nextDomains returns the domains in which the control plane may add a Machine while its oldest few are
// outdated. It takes the one with the fewest up-to-date Machines, then with the fewest of all, then any.
func (l layout) nextDomains(outdated int) []string {
	load := map[string]int{}
	for i, m := range l.members {
		load[m.Domain]++
		if i >= outdated {
			load[m.Domain] += len(l.members) + 1 // an up-to-date member outweighs all the outdated ones
		}
	}
	least := load[slices.MinFunc(l.domains, func(a, b string) int { return cmp.Compare(load[a], load[b]) })]
	return slices.DeleteFunc(slices.Clone(l.domains), func(domain string) bool { return load[domain] > least })
}

// afterReplacing returns the layout once a member has gone, and another has come where it is needed most.
func (l layout) afterReplacing(gone Member) layout {
	l = l.without(gone)
	staying := l
	staying.members = slices.DeleteFunc(slices.Clone(l.members), l.mustGo)
	return l.with(staying.nextDomains(0)[0], gone)
}

// isMisplaced reports whether replacing a member is the first step of a shortest way to balance.
func (l layout) isMisplaced(m Member) bool {
	moves := l.moves()
	return moves > 0 && l.afterReplacing(m).moves() < moves
}

func (l layout) misplaced() []Member {
	return slices.DeleteFunc(slices.Clone(l.members), func(m Member) bool { return !l.isMisplaced(m) })
}

// rolloutAfter returns the rollout.after that is likeliest to put a member's successor where it is needed, and the domains
// in which that may then be created. Of equal ones it is the earliest, which replaces the fewest if it is never taken back.
func (l layout) rolloutAfter(leaving Member) (after time.Time, domains []string) {
	bestOdds, moves := -1.0, l.moves()
	for i, m := range l.members {
		// A timestamp holds whole seconds, so Machines of the same second are outdated together.
		if i+1 < len(l.members) && l.members[i+1].CreatedAt.Equal(m.CreatedAt) {
			continue
		}
		possible, helpful := l.nextDomains(i+1), 0.0
		for _, domain := range possible {
			if l.without(leaving).with(domain, leaving).moves() < moves {
				helpful++
			}
		}
		if odds := helpful / float64(len(possible)); odds > bestOdds {
			bestOdds, after, domains = odds, m.CreatedAt.Add(time.Second), possible
		}
	}
	return after, domains
}
