package controlplane

import (
	"maps"
	"sync"
	"time"
)

// turnLease is how long a Cluster keeps its turn, or its position in the queue, without asking again. It carries
// a turn from one replacement to the next, and frees that of a Cluster that has gone.
const turnLease = time.Minute

// DefaultConcurrency is how many control planes of a fleet are rebalanced at once, unless the user says otherwise.
const DefaultConcurrency = 10

// Fleet bounds how many control planes are rebalanced at once. It knows each Cluster by a key. It is safe for concurrent use.
type Fleet struct {
	limit int
	mu    sync.Mutex
	// turns holds when each Cluster that has a turn last used it.
	turns map[string]time.Time
	queue map[string]queued
}

type queued struct {
	evacuating       bool
	since, lastAsked time.Time
}

// NewFleet returns a Fleet that gives this many turns at once.
func NewFleet(limit int) *Fleet {
	return &Fleet{limit: limit, turns: map[string]time.Time{}, queue: map[string]queued{}}
}

// Report records who a Cluster waits for. One that needs the user, or nothing, gives up its turn.
func (f *Fleet) Report(cluster string, waitsFor Party, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch waitsFor {
	case OtherControlPlanes:
		return
	case Machines:
		f.turns[cluster] = now
	case Nobody, Calendar, User:
		delete(f.turns, cluster)
	}
	delete(f.queue, cluster)
}

// Ask reports whether a Cluster may start a replacement. Evacuations go first, then those that have
// a turn already, and then those that have waited longest.
func (f *Fleet) Ask(cluster string, evacuating bool, now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.turns, func(_ string, used time.Time) bool { return now.Sub(used) > turnLease })
	maps.DeleteFunc(f.queue, func(_ string, q queued) bool { return now.Sub(q.lastAsked) > turnLease })

	// A Cluster that has a turn keeps the zero time, which puts it before all that have none.
	own, isQueued := f.queue[cluster]
	if _, hasTurn := f.turns[cluster]; !hasTurn && !isQueued {
		own.since = now
	}
	own.evacuating, own.lastAsked = evacuating, now
	delete(f.turns, cluster)
	delete(f.queue, cluster)

	ahead := len(f.turns)
	for _, other := range f.queue {
		if other.goesBefore(own) {
			ahead++
		}
	}
	if ahead >= f.limit {
		f.queue[cluster] = own
		return false
	}
	f.turns[cluster] = now
	return true
}

func (q queued) goesBefore(other queued) bool {
	if q.evacuating != other.evacuating {
		return q.evacuating
	}
	return q.since.Before(other.since)
}
