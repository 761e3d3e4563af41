package pool

import "time"

// Role is what a domain's turn does to an entry.
type Role string

const (
	// Rolls has its outdated Machines replaced.
	Rolls Role = "Rolls"
	// Leaves gets no turn, since its pool is leaving its domain.
	Leaves Role = "Leaves"
	// Replaced is given up in its turn, but not before the entries that replace it are available.
	Replaced Role = "Replaced"
	// Superfluous is Replaced once they are.
	Superfluous Role = "Superfluous"
	// Removed is no longer in the Cluster, and still has Machines.
	Removed Role = "Removed"
)

// Member is an entry that takes part in rollouts.
type Member struct {
	Entry, Domain string
	Role          Role
	// Held says why the MachineDeployment makes no Machine, if it does not.
	Held Awaited
	// Deployment is nil until Cluster API has made it.
	Deployment *Deployment
	// evacuated is for Roll to fill in.
	evacuated bool
}

// rolls reports whether a member's gate opens in its turn. Nothing reaches one whose upgrade the user has deferred.
func (m Member) rolls() bool { return m.Role == Rolls && !m.evacuated && m.Held != DeferredUpgrade }

func (m Member) outdated() bool { return m.rolls() && m.Deployment.find(Machine.staysOutdated) != nil }

// due reports whether a member's turn can start, and pending whether it will need one.
func (m Member) due() bool     { return m.outdated() || m.Role == Superfluous }
func (m Member) pending() bool { return m.due() || m.Role == Replaced }

// awaitsVersion reports whether a member's template is still to get a new version.
func (m Member) awaitsVersion() bool {
	return m.rolls() && m.Held == UpgradeTurn && !m.Deployment.Midway
}

func (m Member) whole() bool {
	md := m.Deployment
	return md == nil || md.count(in(Available)) >= max(md.count(Machine.stays), md.Replicas)
}

// weak reports whether a member lacks a machine that its pool counts on.
func (m Member) weak() bool {
	switch m.Role {
	case Rolls:
		return !m.whole()
	case Leaves, Replaced:
		return m.Deployment.find(in(Unready)) != nil // nothing will mend those that never had a Node
	}
	return false
}

// weakSince is when the first of a member's Machines that are unavailable became so, or since when one is missing. It is zero if that is not known.
func (m Member) weakSince() (since time.Time) {
	since = m.Deployment.ShortAt
	for _, machine := range m.Deployment.Machines {
		if at := machine.UnavailableAt; machine.stays() && !at.IsZero() && (since.IsZero() || at.Before(since)) {
			since = at
		}
	}
	return since
}

// halted reports whether a member was stopped half way through a rollout that failed, so that only a turn mends it.
func (m Member) halted() bool {
	return m.outdated() && m.Deployment.mixed() && m.Deployment.find(func(m Machine) bool { return m.staysOutdated() && m.State != Available }) != nil
}

// finished reports whether a member's turn may end.
func (m Member) finished() bool {
	switch {
	case m.Role == Superfluous || m.Role == Removed:
		return false
	case !m.rolls() || m.Deployment == nil:
		return true
	}
	return m.Deployment.find(func(m Machine) bool { return m.Outdated }) == nil && m.whole() && m.Deployment.Observed
}

// closed reports whether Cluster API replaces none of a member's Machines as things stand.
func (m Member) closed() bool {
	md := m.Deployment
	return md == nil || m.Role == Removed || md.Paused || len(md.Machines) == 0 || m.Held == DeferredUpgrade || m.Held == UpgradeTurn && !md.Midway
}

// idle reports whether a member has no Machines, and would make its next one from an earlier template.
func (m Member) idle() bool {
	md := m.Deployment
	return m.rolls() && md != nil && md.Replicas == 0 && len(md.Machines) == 0 && md.current() == nil
}

func madeAt(m Machine) time.Time { return m.MadeAt }

func outdatedAt(m Machine) time.Time { return m.OutdatedAt }
