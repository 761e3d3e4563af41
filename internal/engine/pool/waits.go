package pool

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// moveWaits lists what keeps a move from ending.
func moveWaits(entries []EntryState, awaitsSchedule bool, at engine.Moment) (waits []engine.Wait) {
	for _, e := range entries {
		switch {
		case e.Phase == Steady || e.HasNoShare():
		case e.leftAt(e.Bounds.Max).available < e.Target-e.Spill.Spilled:
			waits = append(waits, e.wait(e.whyShort(), e.Target))
		case e.Phase == Surplus && e.Live.Available < e.Live.Machines:
			// Scaling down might delete an available Machine and leave the unavailable one.
			waits = append(waits, e.wait(engine.Availability, e.Live.Machines))
		}
	}
	switch {
	case len(waits) > 0:
		return waits
	case awaitsSchedule:
		return []engine.Wait{{For: engine.Schedule}}
	case slices.ContainsFunc(entries, func(e EntryState) bool { return e.Phase == Leaving && e.AwaitsTurn }):
		return []engine.Wait{{For: engine.ReplacementTurns}}
	case len(entries) > 0 && entries[0].Move != nil:
		return []engine.Wait{{For: engine.ClusterAPI, Since: engine.Later(entries[0].Move.Since, at.OpenSince)}}
	}
	return nil
}

// wait is for an entry that is in a move. A wait for a Machine that has failed during the move starts with that failure.
func (e EntryState) wait(awaited engine.Awaited, machines int32) engine.Wait {
	w := engine.Wait{For: awaited, Entry: e.Name, Domain: e.Domain, Machines: machines, Since: e.Move.Since}
	if awaited == engine.Availability {
		w.Since = engine.Later(w.Since, e.Live.FailedAt)
	}
	return w
}

// whyShort says why an entry does not have its target available.
func (e EntryState) whyShort() engine.Awaited {
	switch {
	case !e.Live.Exists:
		return engine.DeploymentCreation
	case e.Live.Machines >= e.Target:
		return engine.Availability
	case e.Live.Blocked != "":
		return e.Live.Blocked
	}
	return engine.MachineCreation
}

// spillWaits lists the domains whose Machines have spilled, or are about to.
func spillWaits(entries []EntryState, spillAfter time.Duration) (waits []engine.Wait) {
	for _, e := range entries {
		if e.Spill.Spilled > 0 {
			waits = append(waits, engine.Wait{For: engine.SpillRecovery, Entry: e.Name, Domain: e.Domain, Machines: e.Spill.Spilled, Since: e.Spill.Since})
		}
		if short := e.Spill.Short; !short.IsZero() {
			waits = append(waits, engine.Wait{For: engine.Shortfall, Entry: e.Name, Domain: e.Domain, Since: short, Until: short.Add(spillAfter)})
		}
	}
	return waits
}
