package pool

import "time"

// Gate says whether Cluster API may replace an entry's outdated Machines.
type Gate string

const (
	// Ungated is an entry that no rollout has had charge of so far.
	Ungated Gate = ""
	// Open has the user's own strategy, because it is its domain's turn.
	Open Gate = "Open"
	// Frozen has the user's own strategy, and its MachineDeployment is paused. A gate that closes
	// passes through this, because OnDelete would end a surge by deleting an old Machine.
	Frozen Gate = "Frozen"
	// Shut has the OnDelete strategy.
	Shut Gate = "Shut"
)

// Member is an entry that takes part in rollouts.
type Member struct {
	Entry, Domain string
	// Gate is as it is stored, where Frozen looks like Open.
	Gate Gate
	// Leaving and Evacuated entries get no turn.
	Leaving, Evacuated bool
	Live               Live
	Build              Build
}

// Build is how far an entry's Machines are from its template.
type Build struct {
	// Outdated counts Machines that are not being deleted, and Draining the outdated ones that are.
	Outdated, Draining int32
	// Unready counts the Machines that have a Node and are not available.
	Unready int32
	// OutdatedAt is when a Machine last became outdated, and MadeAt when one was last made.
	OutdatedAt, MadeAt time.Time
	// These are the MachineDeployment's. Frozen says that faultline has paused it, and Observed that its controller has seen its spec.
	OnDelete, Paused, Frozen, Observed bool
	// Surging says that its MachineSets may ask for more Machines than it does.
	Surging bool
	// Midway says that it has been given a version on the way to the topology's, and Cluster API writes no more to it for now.
	Midway bool
	// Reverted says that some of its outdated Machines differ from its template in nothing but that template's name.
	Reverted bool
	// Unhealthy says that an outdated Machine is due to be remediated.
	Unhealthy bool
}

// eligible reports whether a member gets a turn. Nothing reaches one whose upgrade the user has deferred.
func (m Member) eligible() bool { return !m.Leaving && !m.Evacuated && m.Live.Held != DeferredUpgrade }

// awaitsVersion reports whether a member's template is still to get a new version.
func (m Member) awaitsVersion() bool { return m.Live.Held == UpgradeTurn && !m.Build.Midway }

func (m Member) due() bool { return m.eligible() && m.Build.Outdated > 0 }

func (m Member) whole() bool { return m.Live.Available >= max(m.Live.Machines, m.Live.Replicas) }

// weak disregards the surge of a member that is frozen, which only its own turn can end, and a
// leaving member's Machines that never had a Node, which nothing will mend.
func (m Member) weak() bool {
	if m.Leaving {
		return m.Build.Unready > 0
	}
	return !m.whole() && (!m.Build.Frozen || m.Live.Available < m.Live.Replicas)
}

// halted reports whether a member was frozen half way, and stays weak until it has a turn.
func (m Member) halted() bool { return m.Build.Frozen && m.due() && m.weak() }

func (m Member) rolled() bool {
	return !m.Live.Exists || m.Build.Outdated+m.Build.Draining == 0 && m.whole() && m.Build.Observed
}

// closed reports whether Cluster API replaces none of a member's Machines as things stand.
func (m Member) closed() bool {
	return !m.Live.Exists || m.Build.OnDelete || m.Build.Paused || m.Live.Held == UpgradeTurn && !m.Build.Midway || m.Live.Held == DeferredUpgrade
}

// closing returns the gate of a member whose turn it is not.
func (m Member) closing() Gate {
	switch {
	case m.Gate == Shut || !m.Live.Exists:
		return Shut
	case m.Gate == Ungated && (m.Build.Outdated == 0 || m.Build.OnDelete):
		return Shut // in the same write that turns the strategy on, which may change a template too
	case m.Build.Paused && !m.Build.Surging && m.Build.Observed:
		return Shut
	}
	return Frozen
}

// chores lists what the controller has to do to a member's MachineDeployment behind a gate.
func (m Member) chores(gate Gate, seen bool) (chores []Awaited) {
	switch {
	case !m.Live.Exists:
		return nil
	case gate == Frozen && !m.Build.Paused:
		chores = append(chores, Freezing)
	case m.Build.Frozen && (gate == Open || gate == Shut && m.Build.OnDelete && seen):
		chores = append(chores, Thawing)
	case gate == Open && m.Build.OnDelete && m.Build.Midway:
		chores = append(chores, Opening)
	}
	switch {
	case m.Build.Reverted:
		chores = append(chores, Repointing)
	case m.Build.Unhealthy && gate != Open && !m.Leaving && (m.Live.Held == "" || m.Build.Midway):
		chores = append(chores, Remediation)
	}
	return chores
}
