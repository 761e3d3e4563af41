package cluster

import (
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Overdue reports whether a Machine should have become available long ago.
func Overdue(p engine.StuckAfter, m *clusterv1.Machine, now time.Time) bool {
	return !IsAvailable(m) && m.DeletionTimestamp.IsZero() && p.Exceeded(m.CreationTimestamp.Time, now)
}
