package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/survey"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=patch

// rebalance writes the decision about the control plane. A new member cannot be taken back, so the
// decision is made again without the cache.
func (r clusterReconciler) rebalance(ctx context.Context, cached survey.Survey) error {
	d, err := r.decide(ctx, cached)
	if err != nil || isWritten(cached.ControlPlane, d.Marks) && len(d.Dead) == 0 {
		return err
	}
	s, err := r.surveyLive(ctx, cached.Review.Cluster)
	if err != nil || s.Review.Topology == nil {
		return err
	}
	if d, err = r.decide(ctx, s); err != nil {
		return err
	}
	if !s.Pending && len(d.Dead) > 0 {
		for _, name := range d.Dead {
			err = errors.Join(err, client.IgnoreNotFound(r.remediate(ctx, s.Review.Cluster, named(s.ControlPlane.Members, name).DeepCopy())))
		}
		return err
	}
	return r.markControlPlane(ctx, s.ControlPlane, d.Marks)
}

// decide asks the fleet for a place where one is needed.
func (r clusterReconciler) decide(ctx context.Context, s survey.Survey) (controlplane.Decision, error) {
	d, cluster := s.Rebalance, client.ObjectKeyFromObject(s.Review.Cluster)
	r.fleet.Report(cluster, d.Wait, s.Now)
	if d.Wait != controlplane.ForPlace {
		return d, nil
	}
	if err := r.recallFleet(ctx, s.Now); err != nil {
		return d, err
	}
	s.ControlPlane.Granted = r.fleet.Ask(cluster, s.ControlPlane.Urgent(), s.Now)
	return s.ControlPlane.Decide(), nil
}

// recallFleet gives their places to the replacements that were under way when this process began to lead.
func (r clusterReconciler) recallFleet(ctx context.Context, now time.Time) error {
	r.recall.Lock()
	defer r.recall.Unlock()
	if r.recalled {
		return nil
	}
	machines := &clusterv1.MachineList{}
	if err := r.cached.List(ctx, machines, client.HasLabels{clusterv1.MachineControlPlaneLabel}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range machines.Items {
		if m := &machines.Items[i]; controlplane.IsMarked(m) {
			r.fleet.Report(client.ObjectKey{Namespace: m.Namespace, Name: m.Labels[clusterv1.ClusterNameLabel]}, controlplane.ForMachines, now)
		}
	}
	r.recalled = true
	return nil
}

// abandon takes faultline's marks off the control plane of a Cluster that it no longer places, or cannot read.
func (r clusterReconciler) abandon(ctx context.Context, cluster *clusterv1.Cluster) error {
	r.fleet.Report(client.ObjectKeyFromObject(cluster), "", time.Now())
	if !cluster.DeletionTimestamp.IsZero() {
		return nil
	}
	s, wanted, err := abandoned(ctx, r.cached, cluster)
	if err != nil || isWritten(s, wanted) {
		return err
	}
	if s, wanted, err = abandoned(ctx, r.live, cluster); err != nil {
		return err
	}
	return r.markControlPlane(ctx, s, wanted)
}

func abandoned(ctx context.Context, reader kube.Reader, cluster *clusterv1.Cluster) (controlplane.Situation, controlplane.Marks, error) {
	object, err := reader.ControlPlane(ctx, cluster)
	if object == nil {
		return controlplane.Situation{}, controlplane.Marks{}, err
	}
	existing, err := reader.Inventory(ctx, cluster)
	s := controlplane.Situation{Object: object, Members: existing.Members()}
	return s, object.Abandoned(s.Members, time.Now()), err
}

// isWritten reports whether the control plane and its Machines are marked as decided.
func isWritten(s controlplane.Situation, wanted controlplane.Marks) bool {
	return s.Object == nil || s.Object.Has(wanted) && !slices.ContainsFunc(s.Members, func(m *clusterv1.Machine) bool {
		return lacksMark(m, wanted) || hasStrayMark(m, wanted)
	})
}

func lacksMark(m *clusterv1.Machine, wanted controlplane.Marks) bool {
	return m.Name == wanted.Replacement.Machine && !metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
}

func hasStrayMark(m *clusterv1.Machine, wanted controlplane.Marks) bool {
	return m.Name != wanted.Replacement.Machine && controlplane.IsMarked(m)
}

// markControlPlane marks a Machine before the control plane can act, and unmarks one only afterwards. Every write
// fails if the object has changed, so none overwrites what the user has just set.
func (r clusterReconciler) markControlPlane(ctx context.Context, s controlplane.Situation, wanted controlplane.Marks) error {
	for _, m := range s.Members {
		if lacksMark(m, wanted) {
			if err := r.setDeleteMark(ctx, m, marks.Ours); err != nil {
				return err
			}
		}
	}
	if o := s.Object; o != nil && !o.Has(wanted) {
		target, patch := &metav1.PartialObjectMetadata{ObjectMeta: *o.DeepCopy()}, map[string]any{}
		if target.SetGroupVersionKind(o.Kind.GroupVersionKind); !wanted.After.Equal(o.After) {
			patch = o.Kind.AfterPatch(wanted.After)
		}
		if err := r.annotate(ctx, target, wanted.Annotations(), patch); err != nil {
			return err
		}
		log.FromContext(ctx).Info("Marked the control plane", "phase", wanted.Replacement.Phase, "Machine", wanted.Replacement.Machine)
	}
	var err error
	for _, m := range s.Members {
		if hasStrayMark(m, wanted) {
			err = errors.Join(err, client.IgnoreNotFound(r.setDeleteMark(ctx, m, "")))
		}
	}
	return err
}

// annotate adds annotations to a merge patch, and sends it. "" removes one. It fails if the object has changed.
func (r clusterReconciler) annotate(ctx context.Context, o client.Object, annotations map[string]string, patch map[string]any) error {
	values := map[string]*string{}
	for key, value := range annotations {
		if values[key] = nil; value != "" {
			values[key] = &value
		}
	}
	patch["metadata"] = map[string]any{"resourceVersion": o.GetResourceVersion(), "annotations": values}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return r.writer.Patch(ctx, o, client.RawPatch(types.MergePatchType, data))
}
