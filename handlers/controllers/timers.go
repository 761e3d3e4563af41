package controllers

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// timers remember since when something has been true of each Cluster. The zero value is ready, and safe for concurrent use.
type timers struct {
	mu      sync.Mutex
	running map[client.ObjectKey]timer
}

type timer struct {
	generation int64
	since      time.Time
}

// start returns when a Cluster's timer was started. It starts that now unless it is running for the same generation.
func (t *timers) start(key client.ObjectKey, generation int64, now time.Time) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, running := t.running[key]; running && known.generation == generation {
		return known.since
	}
	if t.running == nil {
		t.running = map[client.ObjectKey]timer{}
	}
	t.running[key] = timer{generation, now}
	return now
}

func (t *timers) stop(key client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, key)
}
