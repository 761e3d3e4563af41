package review

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/workload"
)

// PollInterval is how often a Cluster is surveyed while that may change with nothing but time, or with an object that is not watched.
const PollInterval = 10 * time.Second

// NextLook returns how soon the Cluster must be surveyed again if no watched object changes. It returns 0 for a Cluster that needs no such look.
func (s Survey) NextLook() time.Duration {
	deadlines := []time.Time{s.nextChange}
	if s.AwaitsStaging() {
		deadlines = append(deadlines, s.Staging.AskAt)
	}
	if s.needsPolling() {
		deadlines = append(deadlines, s.Now.Add(PollInterval))
	}
	for _, w := range s.Waits() {
		deadlines = append(deadlines, w.Until)
	}
	for _, term := range s.State.Terms {
		deadlines = append(deadlines, term.Until)
	}
	deadlines = slices.DeleteFunc(deadlines, func(t time.Time) bool { return !t.After(s.Now) })
	if len(deadlines) == 0 {
		return 0
	}
	return slices.MinFunc(deadlines, time.Time.Compare).Sub(s.Now)
}

func (s Survey) needsPolling() bool {
	// A wait becomes stuck, and a Machine that never starts becomes overdue, with nothing but time.
	mayBecomeStuck := slices.ContainsFunc(s.Waits(), func(w engine.Wait) bool {
		return !w.IsOpenEnded() && (w.IsForController() || !s.IsStuck(w))
	})
	isStarting := s.State.Live.CountWhere(func(m *clusterv1.Machine) bool {
		return cluster.IsPooled(m) && !m.Status.NodeRef.IsDefined() && m.DeletionTimestamp.IsZero()
	}) > 0
	isDeleting := s.State.Live.CountWhere(func(m *clusterv1.Machine) bool { return !m.DeletionTimestamp.IsZero() }) > 0
	if mayBecomeStuck || isStarting || isDeleting || s.shiftMayBecomeStuck() || cluster.ReconcileFailure(s.Cluster) != nil {
		return true
	}
	// So does a domain recover, and an evacuation begin or end by itself.
	mayRecover := slices.ContainsFunc(s.ControlPlane.Unsteady, func(domain string) bool { return !s.State.Terms.KeepsWorkers(domain) })
	if mayRecover || len(s.State.Terms.Due(s.Now)) > 0 {
		return true
	}
	// No watch covers the providers' objects, nor every kind of control plane.
	return s.ReadFailed || len(s.ControlPlane.Provider.Undefined) > 0 || s.Rebalance.Wait.IsActive() || s.AwaitsStaging() && s.Staging.AwaitsControlPlane
}

func (s Survey) shiftMayBecomeStuck() bool {
	progress := workload.ProgressOf(s.Cluster)
	return progress != nil && !progress.Since.IsZero() && !s.State.Live.StuckAfter.Exceeded(progress.Since, s.Now)
}
