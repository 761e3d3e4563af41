package server

import (
	"time"

	"golang.org/x/sync/semaphore"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"
)

// FreeBytes is how much of a request is not charged to the shared budget.
const FreeBytes = freeBytes

// SetLimits gives the handlers that are registered from now on limits that a test can reach.
func SetLimits(s *runtimeserver.Server, timeout time.Duration, sharedBytes int64) {
	g := s.Server.(guarded)
	g.limits.timeout, g.limits.shared = timeout, semaphore.NewWeighted(sharedBytes)
	s.Server = g
}
