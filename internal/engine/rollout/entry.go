package rollout

import (
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Entry is an entry that takes part in rollouts.
type Entry struct {
	Name, Domain string
	Role         Role
	// Blocked says why the MachineDeployment creates no Machine. It is empty if nothing keeps it from that.
	Blocked engine.Awaited
	// Deployment is nil until Cluster API has created it, and for an entry that is Removed.
	Deployment *engine.Deployment

	evacuated bool
}

// Role is what a domain's turn does to an entry.
type Role string

const (
	// Rolls has its outdated Machines replaced.
	Rolls Role = "Rolls"
	// Leaves gets no turn, since its pool is leaving its domain.
	Leaves Role = "Leaves"
	// Replaced is removed in its domain's turn, but not before the entries that replace it are available.
	Replaced Role = "Replaced"
	// Superfluous is Replaced once they are.
	Superfluous Role = "Superfluous"
	// Removed is no longer in the Cluster, and still has Machines.
	Removed Role = "Removed"
)

// opensInTurn reports whether the entry's gate opens in its domain's turn. No change reaches one whose upgrade the user has deferred.
func (e Entry) opensInTurn() bool {
	return e.Role == Rolls && !e.evacuated && e.Blocked != engine.DeferredUpgrade
}

func (e Entry) isOutdated() bool {
	return e.opensInTurn() && e.Deployment.Has(engine.Machine.ActiveOutdated)
}

// outdated returns the Machines that the entry's turn replaces.
func (e Entry) outdated() []engine.Machine {
	if !e.opensInTurn() {
		return nil
	}
	return e.Deployment.Where(engine.Machine.ActiveOutdated)
}

// isReadyForTurn reports whether a turn would have something to do in the entry.
func (e Entry) isReadyForTurn() bool { return e.isOutdated() || e.Role == Superfluous }

// needsTurn reports whether that is so now, or will be.
func (e Entry) needsTurn() bool { return e.isReadyForTurn() || e.Role == Replaced }

// awaitsVersion reports whether Cluster API has yet to give the MachineDeployment a new version.
func (e Entry) awaitsVersion() bool {
	return e.opensInTurn() && e.Blocked == engine.UpgradeSlot && !e.Deployment.HasInterimVersion
}

// isAvailable reports whether the entry has all its replicas, and all its Machines are available.
func (e Entry) isAvailable() bool {
	md := e.Deployment
	return md == nil || md.Count(engine.In(engine.Available)) >= max(md.Count(engine.Machine.Active), md.Replicas)
}

// isDegraded reports whether the entry lacks a Machine that its pool counts on.
func (e Entry) isDegraded() bool {
	switch e.Role {
	case Rolls:
		return !e.isAvailable()
	case Leaves, Replaced:
		return e.Deployment.Has(engine.In(engine.Unready)) // nothing will mend those that never had a Node
	}
	return false
}

// degradedSince is when the entry's first Machine became unavailable or went missing. It is zero if that is not known.
func (e Entry) degradedSince() time.Time {
	since := e.Deployment.ShortAt
	for _, m := range e.Deployment.Machines {
		unavailable := m.Active() && !m.UnavailableAt.IsZero()
		if unavailable && (since.IsZero() || m.UnavailableAt.Before(since)) {
			since = m.UnavailableAt
		}
	}
	return since
}

// hasFailedRollout reports whether the entry was stopped half way through a rollout that failed, so that only a turn mends it.
func (e Entry) hasFailedRollout() bool {
	outdatedAndUnavailable := func(m engine.Machine) bool { return m.ActiveOutdated() && m.State != engine.Available }
	return e.isOutdated() && e.Deployment.IsMixed() && e.Deployment.Has(outdatedAndUnavailable)
}

// hasFinished reports whether the entry lets its domain's turn end.
func (e Entry) hasFinished() bool {
	switch {
	case e.Role == Superfluous || e.Role == Removed:
		return false
	case !e.opensInTurn() || e.Deployment == nil:
		return true
	}
	// An outdated Machine that is being deleted still counts, since its Node may be draining.
	upToDate := !e.Deployment.Has(func(m engine.Machine) bool { return m.Outdated })
	return upToDate && e.isAvailable() && e.Deployment.Observed
}

// needsOpenGate reports whether the entry has something to do in its domain's turn. Otherwise it stays closed, since
// Cluster API would carry out a change that arrives meanwhile before anyone has looked at the Machines' volumes.
func (e Entry) needsOpenGate() bool {
	md := e.Deployment
	if !e.opensInTurn() || md == nil {
		return false
	}
	isFinishing := !md.Paused && !e.hasFinished()
	return e.isOutdated() || md.CurrentSet() == nil || isFinishing
}

// isClosed reports whether Cluster API replaces none of the entry's Machines as things stand.
func (e Entry) isClosed() bool {
	md := e.Deployment
	if md == nil || e.Role == Removed {
		return true
	}
	heldByUpgrade := e.Blocked == engine.DeferredUpgrade || e.Blocked == engine.UpgradeSlot && !md.HasInterimVersion
	return md.Paused || len(md.Machines) == 0 || heldByUpgrade
}

// isEmptyAndOutdated reports whether the entry has no Machines, and would create its next one from an earlier template.
func (e Entry) isEmptyAndOutdated() bool {
	md := e.Deployment
	return e.opensInTurn() && md != nil && md.IsEmpty() && md.CurrentSet() == nil
}

func (e Entry) isReverted() bool { return e.Deployment != nil && e.Deployment.Reverted }

func (e Entry) hasUnreadableTemplates() bool {
	return e.Deployment != nil && e.Deployment.TemplatesUnreadable
}
