package engine

import "time"

// Moment describes the Cluster at the time of a step.
type Moment struct {
	Now time.Time
	// LastWrite is when the Cluster last changed. A wait whose start is not recorded anywhere counts from then.
	LastWrite time.Time
	// WorkloadsSince is when the workload cluster began to hold something up.
	WorkloadsSince time.Time
	// OpenSince is when the schedule last opened. Nothing that it has held up has been waiting for anything else before then.
	OpenSince time.Time
	// Seen says that Cluster API has seen the stored entries. Until then it may still carry out an
	// earlier write, and delete Machines that the step would count on.
	Seen bool
	// Advance says that the step is the controller's. Only such a step starts a clock, a spill or a domain's turn.
	Advance bool
	// Halted says that the Cluster is paused, or that a status is missing. Every gate then closes, all else waits, and Seen is false.
	Halted bool
}

// StuckAfter is how long a Machine may take to become available. A wait that lasts longer is called stuck.
type StuckAfter time.Duration

// DefaultStuckAfter suits virtual machines. Bare metal needs more.
const DefaultStuckAfter = StuckAfter(15 * time.Minute)

// Exceeded reports whether something that began at since has taken too long.
func (limit StuckAfter) Exceeded(since, now time.Time) bool {
	return now.Sub(since) > time.Duration(limit)
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier returns the earlier of two times, where zero stands for none.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
