package controllers

import (
	"maps"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// shiftSlots is how many Clusters connect at once to have their Nodes cordoned. Each connection takes most of a megabyte.
	shiftSlots = 20
	// slotTime is how long one that is slow, or has a long drain, keeps another from beginning.
	slotTime = 15 * time.Second
)

// slots spread out the connections that a fleet's evacuation needs. The zero value is ready, and safe for concurrent use.
type slots struct {
	mu    sync.Mutex
	taken map[client.ObjectKey]time.Time
}

// take reports whether a Cluster has a slot, which it gets if one is free.
func (s *slots) take(key client.ObjectKey, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == nil {
		s.taken = map[client.ObjectKey]time.Time{}
	}
	maps.DeleteFunc(s.taken, func(_ client.ObjectKey, since time.Time) bool { return now.Sub(since) >= slotTime })
	if _, has := s.taken[key]; !has && len(s.taken) < shiftSlots {
		s.taken[key] = now
	}
	_, has := s.taken[key]
	return has
}

func (s *slots) release(key client.ObjectKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.taken, key)
}
