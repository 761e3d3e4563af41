package controlplane

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// lease is how long a Cluster keeps its place, or its spot in the queue, without asking again. It carries
// a place from one replacement to the next, and frees that of a Cluster that has gone.
const lease = time.Minute

// DefaultPlaces is how many control planes of a fleet are rebalanced at once, unless the user says otherwise.
const DefaultPlaces = 10

// Fleet bounds how many control planes are rebalanced at once. It is safe for concurrent use.
type Fleet struct {
	limit   int
	mu      sync.Mutex
	holders map[types.NamespacedName]time.Time
	queue   map[types.NamespacedName]spot
}

type spot struct {
	urgent       bool
	since, asked time.Time
}

// NewFleet returns a Fleet with this many places.
func NewFleet(limit int) *Fleet {
	return &Fleet{limit: limit, holders: map[types.NamespacedName]time.Time{}, queue: map[types.NamespacedName]spot{}}
}

// Report records what a Cluster waits for. One that is stuck or has ended gives up its place.
func (f *Fleet) Report(cluster types.NamespacedName, wait Wait, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch wait {
	case ForPlace:
		return
	case ForMachines:
		f.holders[cluster] = now
	case "", ForUser:
		delete(f.holders, cluster)
	}
	delete(f.queue, cluster)
}

// Ask reports whether a Cluster may start a replacement. Evacuations go first, then those that have
// a place, and then those that have waited longest.
func (f *Fleet) Ask(cluster types.NamespacedName, urgent bool, now time.Time) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.holders, func(_ types.NamespacedName, at time.Time) bool { return now.Sub(at) > lease })
	maps.DeleteFunc(f.queue, func(_ types.NamespacedName, s spot) bool { return now.Sub(s.asked) > lease })
	own, queued := f.queue[cluster]
	if _, holds := f.holders[cluster]; !holds && !queued {
		own.since = now
	}
	own.urgent, own.asked = urgent, now
	delete(f.holders, cluster)
	delete(f.queue, cluster)
	ahead := len(f.holders)
	for _, other := range f.queue {
		if other.urgent && !urgent || other.urgent == urgent && other.since.Before(own.since) {
			ahead++
		}
	}
	if ahead >= f.limit {
		f.queue[cluster] = own
		return false
	}
	f.holders[cluster] = now
	return true
}
