package controlplane

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// layout is the control plane's Machines, oldest first, and where they belong.
type layout struct {
	members []*clusterv1.Machine
	domains []string
	// stale names the Machines that were made from an earlier definition of their domain.
	stale sets.Set[string]
}

// Balanced reports whether every Machine is in one of the domains, and their counts differ by at most one.
func Balanced(machines []*clusterv1.Machine, domains []string) bool {
	return layout{members: machines, domains: domains}.moves() == 0
}

// moves is the fewest replacements that end in balance.
func (l layout) moves() int {
	if len(l.domains) == 0 {
		return 0
	}
	counts := make([]int, len(l.domains))
	for _, m := range l.members {
		if i := slices.Index(l.domains, m.Spec.FailureDomain); i >= 0 && !l.stale.Has(m.Name) {
			counts[i]++
		}
	}
	share, remainder, moves := len(l.members)/len(l.domains), len(l.members)%len(l.domains), len(l.members)
	for _, count := range counts {
		if moves -= min(count, share); count > share && remainder > 0 {
			moves, remainder = moves-1, remainder-1
		}
	}
	return moves
}

// distance falls with every replacement that helps. A stale Machine counts twice, because the control plane
// does not know that it is to go, and so may put its successor in another domain.
func (l layout) distance() int {
	distance := l.moves()
	for _, m := range l.members {
		if l.stale.Has(m.Name) {
			distance++
		}
	}
	return distance
}

func (l layout) without(m *clusterv1.Machine) layout {
	l.members = slices.DeleteFunc(slices.Clone(l.members), func(other *clusterv1.Machine) bool { return other == m })
	return l
}

func (l layout) with(domain string) layout {
	l.members = append(slices.Clip(l.members), &clusterv1.Machine{Spec: clusterv1.MachineSpec{FailureDomain: domain}})
	return l
}

func (l layout) isOutside(m *clusterv1.Machine) bool {
	return !slices.Contains(l.domains, m.Spec.FailureDomain)
}

// landings returns the domains in which the control plane may add a Machine while its oldest few are
// outdated. It takes the one with the fewest up-to-date Machines, then with the fewest of all, then any.
func (l layout) landings(outdated int) []string {
	load := map[string]int{}
	for i, m := range l.members {
		if load[m.Spec.FailureDomain]++; i >= outdated {
			load[m.Spec.FailureDomain] += len(l.members) + 1
		}
	}
	least := load[slices.MinFunc(l.domains, func(a, b string) int { return cmp.Compare(load[a], load[b]) })]
	return slices.DeleteFunc(slices.Clone(l.domains), func(domain string) bool { return load[domain] > least })
}

// successor returns the layout once a Machine has gone, and another has come where it is needed most.
func (l layout) successor(gone *clusterv1.Machine) layout {
	l = l.without(gone)
	current := l
	current.members = slices.DeleteFunc(slices.Clone(l.members), func(m *clusterv1.Machine) bool { return l.stale.Has(m.Name) })
	return l.with(current.landings(0)[0])
}

// misplaced returns the Machines of which any one can be replaced first, on a shortest way to balance.
func (l layout) misplaced() []*clusterv1.Machine {
	moves := l.moves()
	return slices.DeleteFunc(slices.Clone(l.members), func(m *clusterv1.Machine) bool { return moves == 0 || l.successor(m).moves() >= moves })
}

// trigger returns the rollout.after that is likeliest to put a Machine's successor where it is needed, and the domains
// that it may then land in. Of equal ones it is the earliest, which replaces the fewest if it is never taken back.
func (l layout) trigger(leaving *clusterv1.Machine) (after time.Time, landings []string) {
	best, moves := -1.0, l.moves()
	for i, m := range l.members {
		// A timestamp holds whole seconds, so Machines of the same second are outdated together.
		if i+1 < len(l.members) && l.members[i+1].CreationTimestamp.Equal(&m.CreationTimestamp) {
			continue
		}
		possible, good := l.landings(i+1), 0.0
		for _, domain := range possible {
			if l.without(leaving).with(domain).moves() < moves {
				good++
			}
		}
		if odds := good / float64(len(possible)); odds > best {
			best, after, landings = odds, m.CreationTimestamp.Add(time.Second), possible
		}
	}
	return after, landings
}
