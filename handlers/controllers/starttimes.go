package controllers

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// startTimes remember since when something has been true of each Cluster. The zero value is ready, and safe for concurrent use.
type startTimes struct {
	mu      sync.Mutex
	running map[client.ObjectKey]startTime
}

type startTime struct {
	generation int64
	since      time.Time
}

// start returns a Cluster's start time. It records now, unless it has one for the same generation.
func (t *startTimes) start(key client.ObjectKey, generation int64, now time.Time) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, running := t.running[key]; running && known.generation == generation {
		return known.since
	}
	if t.running == nil {
		t.running = map[client.ObjectKey]startTime{}
	}
	t.running[key] = startTime{generation, now}
	return now
}

func (t *startTimes) stop(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, key)
}
