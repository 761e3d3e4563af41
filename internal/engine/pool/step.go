package pool

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Want is a pool as it is to be once it is at rest.
type Want struct {
	Shares []Share
	// Autoscaled says that the cluster autoscaler chooses each entry's size within its bounds.
	Autoscaled bool
	// SpillAfter is how long a domain may fail to provide Machines before they spill. With 0 nothing does.
	SpillAfter time.Duration
	// KeptDomains lists the domains in which an entry that has no share becomes Kept, and is not removed.
	KeptDomains []string
	// Closed says that the schedule is, so that a move deletes no Machine. A pool that only gets smaller does so all the same.
	Closed bool
}

// Share is what a pool wants in one domain.
type Share struct {
	Entry, Domain string
	Bounds        engine.Bounds
	// Weight is 0 for a standby domain, which gets Machines only when no other can take them.
	Weight int32

	spill Spill
}

// Result is a pool after a step.
type Result struct {
	// Entries has one entry for each share, in the same order, and then those that are Leaving or Kept.
	Entries []EntryState
	Waits   []engine.Wait
	// Losses says which domains lose Machines, for the warning that an edit gets.
	Losses []Loss
	// Superfluous names the entries that the step removes, or would but for their volumes.
	Superfluous []string
	// TargetsAvailable says that every entry has its target available, so that those which are Leaving wait only for their turns.
	TargetsAvailable bool
}

// Moving reports whether the pool is in the middle of a move.
func (r Result) Moving() bool { return len(r.Entries) > 0 && r.Entries[0].Phase != Steady }

// AwaitsSchedule reports whether nothing else keeps its move from ending.
func (r Result) AwaitsSchedule() bool {
	return slices.ContainsFunc(r.Waits, func(w engine.Wait) bool { return w.For == engine.Schedule })
}

// Step returns what a pool's entries are to be now. stored holds its entries as they are in the Cluster, with those that it replaces.
//
// Repeating a step on its result, with the same Machines and the same Moment, changes nothing.
func Step(want Want, stored []EntryState, at engine.Moment) Result {
	// Kept entries take no part in a move, so the pool never counts on their Machines.
	active, kept := want.separateKept(stored)

	// What a failing domain does not provide is added to the other domains' shares.
	want.Shares = spillOver(want, active, at)

	// Work out how many Machines each domain must have available, and stop creating any that no domain needs.
	p := newPlanner(want, active, at)
	p.setTargets()
	p.cancelUnjoinedSurplus()

	// Then give up the surplus and the leaving entries, as far as the pool has its size without them. That is worked out on a copy,
	// because it may have to wait for Cluster API, while the user is told at once which Machines go.
	scaledDown := p.clone()
	scaledDown.scaleDown()
	if p.mayScaleDown() {
		p = scaledDown
	}

	entries := slices.Concat(p.nextEntries(), want.keepOf(p.removed), kept)
	return Result{
		Entries:          entries,
		Waits:            append(moveWaits(entries, scaledDown.awaitsSchedule, at), spillWaits(entries, want.SpillAfter)...),
		Losses:           scaledDown.losses(want, stored),
		Superfluous:      scaledDown.superfluous,
		TargetsAvailable: p.targetsAvailable(),
	}
}
