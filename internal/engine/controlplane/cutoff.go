package controlplane

import (
	"time"
)

// Cutoff returns the earliest rollout.after that ends in balance by itself, and how many members it replaces. It is advice
// for a user who moves the control plane by hand. A cutoff selects by age alone, so it may take well-placed members too.
func (s Situation) Cutoff() (after time.Time, replaced int) {
	if s.HasStaleMembers() {
		return s.Members[len(s.Members)-1].CreatedAt.Add(time.Second), len(s.Members)
	}
	for s.layout().afterRollout(replaced).moves() > 0 {
		// A timestamp holds whole seconds, so Machines of the same second go together.
		after = s.Members[replaced].CreatedAt.Add(time.Second)
		for replaced < len(s.Members) && s.Members[replaced].CreatedAt.Before(after) {
			replaced++
		}
	}
	return after, replaced
}

// afterRollout returns the layout once the oldest n members have been replaced. The control plane breaks a tie by chance, and by the
// Machines that are about to go, but only among domains that have as many up-to-date ones. So balance depends on neither.
func (l layout) afterRollout(n int) layout {
	outdated := l.members[:n]
	l.members = l.members[n:]
	for _, m := range outdated {
		l = l.with(l.nextDomains(0)[0], m)
	}
	return l
}
