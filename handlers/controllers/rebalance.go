package controllers

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=patch

// rebalance writes the decision about the control plane. A new member cannot be taken back, so the
// decision is made again without the cache.
func (r clusterReconciler) rebalance(ctx context.Context, cached review.Survey) error {
	d, err := r.fleet.decide(ctx, r.cached, cached)
	if err != nil || markingOf(cached, d).isWritten() && len(d.Dead) == 0 {
		return err
	}
	s, err := r.surveyLive(ctx, cached.Cluster)
	if err != nil || s.State == nil {
		return err
	}
	if d, err = r.fleet.decide(ctx, r.cached, s); err != nil {
		return err
	}
	if s.Pending || len(d.Dead) == 0 {
		return r.markControlPlane(ctx, markingOf(s, d))
	}
	for _, name := range d.Dead {
		err = errors.Join(err, client.IgnoreNotFound(r.deleteMachine(ctx, s.Cluster, named(s.State.Live.Members(), name), "DeadInEvacuatedDomain")))
	}
	return err
}

// abandonControlPlane takes faultline's marks off the control plane of a Cluster that it no longer places, or cannot read.
func (r clusterReconciler) abandonControlPlane(ctx context.Context, object *clusterv1.Cluster) error {
	r.fleet.Report(fleetKey(object), controlplane.Nobody, time.Now())
	if !object.DeletionTimestamp.IsZero() {
		return nil
	}
	m, err := abandoned(ctx, r.cached, object)
	if err != nil || m.isWritten() {
		return err
	}
	if m, err = abandoned(ctx, r.live, object); err != nil {
		return err
	}
	return r.markControlPlane(ctx, m)
}

func abandoned(ctx context.Context, reader kube.Reader, object *clusterv1.Cluster) (marking, error) {
	controlPlane, err := reader.ControlPlane(ctx, object)
	if controlPlane == nil {
		return marking{}, err
	}
	existing, err := reader.Inventory(ctx, object)
	members := existing.Members()
	controlPlane = controlPlane.AtOwnSize(object, members)
	return marking{controlPlane, members, controlPlane.ForEngine().Abandon(len(members), time.Now()), "NoLongerPlaced"}, err
}

// marking is a control plane and its Machines, with the marks that they are to have.
type marking struct {
	// controlPlane is nil if there is none that faultline could mark.
	controlPlane *cluster.ControlPlane
	members      []*clusterv1.Machine
	wanted       controlplane.Marks
	reason       string
}

func markingOf(s review.Survey, d controlplane.Decision) marking {
	return marking{s.ControlPlaneObject, s.State.Live.Members(), d.Marks, string(cmp.Or(d.Wait, "InBalance"))}
}

func (m marking) isWritten() bool { return len(m.controlPlane.Writes(m.members, m.wanted)) == 0 }

// markControlPlane stops at the first write that fails. Every write fails if the object has changed, so none overwrites what the user has just set.
func (r clusterReconciler) markControlPlane(ctx context.Context, m marking) error {
	for _, w := range m.controlPlane.Writes(m.members, m.wanted) {
		var err error
		if w.Member == nil {
			err = r.patchControlPlane(ctx, m)
		} else if err = describe(w).done(ctx, r.annotateMachine(ctx, w.Member, w.Key, w.Value)); w.Value == "" {
			err = client.IgnoreNotFound(err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func describe(w cluster.MarkWrite) write {
	action, reason := string(engine.Mark), "Rebalancing"
	switch {
	case w.Key == marks.Surge && w.Value == "":
		action = "DropExtraReplica"
	case w.Key == marks.Surge:
		action = "AskForExtraReplica"
	case w.Value == "":
		action, reason = string(engine.Unmark), "NoLongerReplaced"
	}
	return write{action: action, reason: reason, object: w.Member}
}

func (r clusterReconciler) patchControlPlane(ctx context.Context, m marking) error {
	target, patch := &metav1.PartialObjectMetadata{ObjectMeta: *m.controlPlane.DeepCopy()}, map[string]any{}
	target.SetGroupVersionKind(m.controlPlane.Kind.GroupVersionKind)
	if !m.wanted.After.Equal(m.controlPlane.After) {
		patch = m.controlPlane.Kind.AfterPatch(m.wanted.After)
	}
	replacement := m.wanted.Replacement
	w := write{action: "MarkControlPlane", reason: m.reason, object: target.DeepCopy(), details: []any{"phase", replacement.Phase, "Machine", replacement.Machine}}
	return w.done(ctx, r.patchMeta(ctx, target, cluster.ControlPlaneAnnotations(m.wanted), patch))
}
