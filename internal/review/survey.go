package review

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Survey is all that there is to know of a live Cluster at one moment. The controllers act on one, and the commands print one.
type Survey struct {
	// Outcome has no State for a Cluster that faultline leaves alone or cannot read.
	Outcome
	// ControlPlaneObject is nil for a control plane of a kind that faultline does not rebalance, or one that is yet to be created.
	ControlPlaneObject *cluster.ControlPlane
	// Rebalance is the decision for a control plane that has no turn in the fleet.
	Rebalance controlplane.Decision
	// ControlPlaneIsBehind says that its spec asks for something that has not happened.
	ControlPlaneIsBehind bool
	// Pending says that admission would now store the Cluster otherwise than it is.
	Pending bool
	// WriteFailure is the Cluster's condition that says why the controller cannot take its next step. It is nil while there is none.
	WriteFailure *metav1.Condition
	// Attended says that the controller has just acted on this survey. What it is to do is then not overdue, however long ago the last write was.
	Attended bool
	Now      time.Time
}

// TakeSurvey reviews a Cluster as the controller would if it were written over stored. The two may be the same.
func TakeSurvey(ctx context.Context, r kube.Reader, object, stored *clusterv1.Cluster, stuckAfter engine.StuckAfter) (Survey, error) {
	s := Survey{Now: time.Now(), WriteFailure: meta.FindStatusCondition(stored.Status.Conditions, api.WritesFailingCondition)}
	if !IsReviewed(object) {
		return s, nil
	}
	// The control plane is read before its Machines, so that those include all that it has created.
	controlPlane, unreadable := r.ControlPlane(ctx, object)
	var err error
	s.Outcome, err = Run(ctx, r, Request{Cluster: object, Stored: stored, Mode: Advance, Now: s.Now, StuckAfter: stuckAfter})
	if err != nil || s.State == nil {
		return s, err
	}
	s.Samples = readSamples(ctx, r, s.State)
	s.Pending = len(s.Refusals) == 0 && cluster.Differ(s.Cluster, stored)
	if s.Rollout != nil && cluster.TurnOf(stored).Stage == rollout.Rolling {
		// Until the end of a turn is stored it can still be taken back, and cannot be approved.
		s.Rollout.Waits = slices.DeleteFunc(s.Rollout.Waits, func(w engine.Wait) bool { return w.For == engine.Approval })
	}
	if unreadable != nil {
		// The workers' evacuation must not depend on it.
		s.Warnings, s.ReadFailed = append(s.Warnings, "faultline cannot read the control plane, so it moves none of its Machines: "+unreadable.Error()), true
		s.Rebalance.Wait = controlplane.ReadableObject
		return s, nil //nolint:nilerr // the warning has the error
	}
	controlPlane = controlPlane.AtOwnSize(stored, s.State.Live.Members())
	s.ControlPlaneObject, s.ControlPlane.Object = controlPlane, controlPlane.ForEngine()
	s.Rebalance, s.ControlPlaneIsBehind = s.ControlPlane.Decide(), isBehind(ctx, r, controlPlane, s.State.Live.Members())
	return s, nil
}

// isBehind does not take a control plane's word for it if its last reconcile may have failed. Its counts are then those from before the edit.
func isBehind(ctx context.Context, r kube.Reader, c *cluster.ControlPlane, members []*clusterv1.Machine) bool {
	switch {
	case c == nil:
		return false
	case !c.Observed:
		return true
	case c.Unconfirmed == nil:
		return false
	}
	return slices.ContainsFunc(members, func(m *clusterv1.Machine) bool {
		machine, err := r.Referenced(ctx, m.Namespace, m.Spec.InfrastructureRef)
		hasOtherTemplate := err == nil && machine != nil && machine.GetAnnotations()[clusterv1.TemplateClonedFromNameAnnotation] != c.Unconfirmed.Template
		return m.Spec.Version != c.Unconfirmed.Version || hasOtherTemplate || m.CreationTimestamp.Time.Before(c.After) && c.After.Before(time.Now())
	})
}

// IsReviewed reports whether faultline looks at a Cluster at all.
func IsReviewed(object *clusterv1.Cluster) bool {
	return object.Spec.Topology.IsDefined() && object.DeletionTimestamp.IsZero()
}

// IsStoredAsDecided reports whether the stored Cluster is what the survey's decisions rest on.
func (s Survey) IsStoredAsDecided() bool { return s.State != nil && !s.Pending && len(s.Refusals) == 0 }

// DueActions returns what the controller is to do now. Until the Cluster is stored as it has been decided, it only closes gates.
func (s Survey) DueActions() (due []engine.Action) {
	for _, a := range s.Actions {
		// Cluster API may yet scale a MachineDeployment itself, once it no longer fails.
		leftToClusterAPI := a.Do == engine.ScaleDeployment && cluster.ReconcileFailure(s.Cluster) != nil
		if (s.IsStoredAsDecided() || a.ClosesGate()) && !leftToClusterAPI {
			due = append(due, a)
		}
	}
	return due
}

// Waits lists the waits of the moves, the rollout and the entries.
func (o Outcome) Waits() (waits []engine.Wait) {
	for _, p := range o.Pools {
		waits = append(waits, p.Waits...)
	}
	if o.Rollout != nil {
		waits = append(waits, o.Rollout.Waits...)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Entries)) {
		waits = append(waits, o.Entries[name].Waits...)
	}
	return waits
}

// IsStuck reports whether one of the survey's waits has lasted too long.
func (s Survey) IsStuck(w engine.Wait) bool {
	if w.IsForController() && s.Attended {
		return false
	}
	return w.IsStuck(s.State.Live.StuckAfter, s.Now)
}

// IsPendingStuck reports whether the controller should long have had the Cluster admitted again.
func (s Survey) IsPendingStuck() bool {
	return s.Pending && !s.Attended && s.State.Live.StuckAfter.Exceeded(cluster.LastWrite(s.Cluster, s.Now), s.Now)
}

// Departing returns the Machines that are being deleted out of an evacuated domain, an entry that has gone, or a control plane that follows its domains.
func (o Outcome) Departing() (machines []*clusterv1.Machine) {
	live := o.State.Live
	for i := range live.Machines {
		m := &live.Machines[i]
		if m.DeletionTimestamp.IsZero() {
			continue
		}
		hasLostEntry := cluster.IsPooled(m) && live.DeploymentOf(cluster.EntryOf(m)) == nil
		isMember := cluster.IsControlPlane(m) && o.ControlPlane.Limits.Immobile == ""
		if hasLostEntry || isMember || o.State.Layout.IsEvacuated(m.Spec.FailureDomain) {
			machines = append(machines, m)
		}
	}
	return machines
}
