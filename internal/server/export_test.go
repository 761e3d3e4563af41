package server

import (
	"time"

	"golang.org/x/sync/semaphore"
)

// FreeBytes is how much of a request is not charged to the shared budget.
const FreeBytes = freeBytes

// WithLimits returns options with limits that a test can reach.
func WithLimits(timeout time.Duration, sharedBytes int64, connections int) Options {
	return Options{limits: &limits{timeout: timeout, shared: semaphore.NewWeighted(sharedBytes), connections: newConnectionLimiter(connections)}}
}
