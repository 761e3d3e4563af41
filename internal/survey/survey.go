package survey

import (
	"context"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Survey is a Cluster at one moment.
type Survey struct {
	// Review has no Topology for a Cluster that faultline leaves alone or cannot read.
	Review review.Outcome
	// Rebalance is the decision about ControlPlane, for one that has not been granted a place.
	ControlPlane controlplane.Situation
	Rebalance    controlplane.Decision
	Notes        []status.Note
	// Pending says that admission would now store the Cluster otherwise than it is.
	Pending bool
	Now     time.Time
}

// Take surveys cluster as if it were written over stored. The two may be the same.
func Take(ctx context.Context, r kube.Reader, object, stored *clusterv1.Cluster, patience engine.StuckAfter) (Survey, error) {
	if !object.Spec.Topology.IsDefined() || !object.DeletionTimestamp.IsZero() {
		return Survey{}, nil
	}
	now := time.Now()
	controlPlane, err := r.ControlPlane(ctx, object)
	if err != nil {
		return Survey{}, err
	}
	o, err := review.Run(ctx, r, review.Request{Cluster: object, Stored: stored, Mode: review.Advance, Now: now, Patience: patience})
	s := Survey{Review: o, Now: now, Notes: append(status.Refused(o.Verdict.Refusals), status.Warned(o.Verdict.Warnings)...)}
	if err != nil || o.Topology == nil {
		return s, err
	}
	s.ControlPlane = o.ControlPlane()
	s.ControlPlane.Object, s.ControlPlane.Now = controlPlane, now
	s.Rebalance = s.ControlPlane.Decide()
	s.Pending = len(o.Verdict.Refusals) == 0 && Differ(o.Cluster, stored)
	if next := o.Verdict.Rollout; next != nil && cluster.TurnOf(stored).Stage == rollout.Rolling {
		// Until the end of a turn is stored it can still be taken back, and cannot be approved.
		next.Waits = slices.DeleteFunc(next.Waits, func(w engine.Wait) bool { return w.For == engine.Approval })
	}
	subject := o.Subject()
	subject.Pending = s.Pending
	s.Notes = slices.Concat(s.Rebalance.Notes, subject.Progress(now), s.Notes)
	return s, nil
}

// Differ reports whether two versions of a Cluster differ in anything that admission writes.
func Differ(a, b *clusterv1.Cluster) bool {
	same := reflect.DeepEqual(a.Spec.Topology, b.Spec.Topology) || equality.Semantic.DeepEqual(a.Spec.Topology, b.Spec.Topology)
	return !same || slices.ContainsFunc(derived, func(key string) bool { return a.Annotations[key] != b.Annotations[key] })
}

var derived = append(marks.Keys(func(m marks.Mark) bool { return m.Derived }), clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation)

// Actions returns what the controller is to do now. Until the Cluster is stored as it has been decided, it only closes gates.
func (s Survey) Actions() []engine.Action {
	if s.Review.Topology == nil {
		return nil
	}
	undecided, failing := s.Pending || len(s.Review.Verdict.Refusals) > 0, cluster.ReconcileFailure(s.Review.Cluster) != nil
	return slices.DeleteFunc(slices.Clone(s.Review.Verdict.Actions), func(a engine.Action) bool {
		// Cluster API may yet scale a MachineDeployment itself, once it no longer fails.
		return undecided && !a.ClosesGate() || failing && a.Do == engine.ScaleDeployment
	})
}

// Status returns the table with the notes.
func (s Survey) Status() status.Status {
	if s.Review.Topology == nil {
		return status.Status{Notes: s.Notes}
	}
	subject := s.Review.Subject()
	table := subject.Status()
	if table.Notes = s.Notes; s.Pending {
		table.Notes = append(slices.Clip(s.Notes), subject.PendingNote(s.Now))
	}
	return table
}

// Conditions returns the Cluster's, but for their times and generations. One that faultline leaves alone has none.
func (s Survey) Conditions(table status.Status) []metav1.Condition {
	switch {
	case s.Review.Topology != nil:
		return s.Review.Subject().Conditions(table)
	case len(s.Notes) > 0:
		return status.Unreadable(s.Notes)
	}
	return nil
}

// Restless reports whether the survey may change with nothing but time, or with an object that is not watched.
func (s Survey) Restless() bool {
	// A Machine that never starts becomes overdue with nothing but time.
	starting := slices.ContainsFunc(s.Review.Live.Machines, func(m clusterv1.Machine) bool {
		return m.Labels[api.PoolLabel] != "" && !m.Status.NodeRef.IsDefined() && m.DeletionTimestamp.IsZero()
	})
	// A domain recovers, and an evacuation begins or ends by itself, with nothing but time too.
	terms := evacuation.TermsOf(s.Review.Cluster)
	timed := len(terms.Due(s.Now)) > 0 || slices.ContainsFunc(s.ControlPlane.Unsteady, func(domain string) bool { return !terms.KeepsWorkers(domain) })
	return starting || timed || s.Rebalance.Wait != "" || len(s.ControlPlane.Undefined) > 0 || cluster.ReconcileFailure(s.Review.Cluster) != nil ||
		slices.ContainsFunc(s.Notes, func(n status.Note) bool { return n.Moving })
}
