package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments/scale;machinesets/scale,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=delete

// takeActions does what no field of an entry can. That may delete Machines, so it decides again without the
// cache, and each write fails if its object has changed since.
func (r clusterReconciler) takeActions(ctx context.Context, object *clusterv1.Cluster, cached review.Survey) error {
	if len(cached.DueActions()) == 0 {
		return nil
	}
	s, err := r.surveyLive(ctx, object)
	if err != nil {
		return err
	}
	failed := sets.New[string]()
	for _, a := range s.DueActions() {
		if failed.Has(a.Entry) {
			continue // an entry's actions build on each other
		}
		if actionErr := r.take(ctx, object, s.State.Live, a); actionErr != nil {
			failed.Insert(a.Entry)
			err = errors.Join(err, client.IgnoreNotFound(actionErr))
		}
	}
	return err
}

// releaseForeign opens the gates and ends the holds of a Cluster that has moved to a ClusterClass without faultline.
// A Cluster that cannot be read keeps them.
func (r clusterReconciler) releaseForeign(ctx context.Context, object *clusterv1.Cluster) (reconcile.Result, error) {
	class, err := r.foreignClass(ctx, object)
	if class == nil {
		return reconcile.Result{}, err
	}
	existing, err := r.cached.Inventory(ctx, object)
	if err != nil {
		return reconcile.Result{}, err
	}
	s := cluster.Foreign(object, class)
	s.Live = cluster.NewLive(object, existing, time.Now(), r.stuckAfter)
	stillHolding, err := r.releaseRecovered(ctx, s)
	for _, e := range s.Entries() {
		for _, a := range gate.Release(e.Name, s.Live.Deployment(e.Name), s.HasUsersOnDelete(e), engine.Moment{Seen: cluster.IsSeen(object)}) {
			err = errors.Join(err, client.IgnoreNotFound(r.take(ctx, object, s.Live, a)))
		}
	}
	if stillHolding && err == nil {
		return reconcile.Result{RequeueAfter: review.PollInterval}, nil
	}
	return reconcile.Result{}, err
}

// foreignClass returns a Cluster's ClusterClass if that does not use faultline, and otherwise nil.
func (r clusterReconciler) foreignClass(ctx context.Context, object *clusterv1.Cluster) (*clusterv1.ClusterClass, error) {
	key := object.GetClassKey()
	class, err := r.cached.Class(ctx, key.Namespace, key.Name)
	if class == nil || classes.UsesFaultline(class) {
		return nil, err
	}
	return class, nil
}

// take makes the write of one action.
func (r clusterReconciler) take(ctx context.Context, object *clusterv1.Cluster, live *cluster.Live, a engine.Action) error {
	w := write{action: string(a.Do), reason: string(a.Why)}
	switch a.Do {
	case engine.Pause, engine.Unpause, engine.SetStrategy, engine.Repoint:
		md := live.DeploymentOf(a.Entry).DeepCopy()
		w.object, w.details = md, []any{"onDelete", a.OnDelete}
		return w.done(ctx, r.patchDeployment(ctx, md, live, a))
	case engine.ScaleDeployment:
		w.object, w.details = live.DeploymentOf(a.Entry).DeepCopy(), []any{"replicas", a.Replicas}
		return w.done(ctx, r.scale(ctx, w.object, a.Replicas))
	case engine.ScaleSet, engine.CancelSurge:
		w.object, w.details = named(live.SetsOf(a.Entry), a.Name).DeepCopy(), []any{"replicas", a.Replicas}
		return w.done(ctx, r.scale(ctx, w.object, a.Replicas))
	case engine.Remediate:
		return r.deleteMachine(ctx, object, named(live.MachinesOf(a.Entry), a.Name), w.reason)
	}
	annotation, known := machineAnnotations[a.Do]
	if !known {
		return fmt.Errorf("the action %s is unknown", a.Do)
	}
	m := named(live.MachinesOf(a.Entry), a.Name)
	w.object = m
	return w.done(ctx, r.annotateMachine(ctx, m, annotation.key, annotation.value))
}

// machineAnnotations holds what each action on a Machine writes. An empty value removes the annotation.
var machineAnnotations = map[engine.Verb]struct{ key, value string }{
	engine.Mark:          {clusterv1.DeleteMachineAnnotation, marks.Ours},
	engine.Unmark:        {clusterv1.DeleteMachineAnnotation, ""},
	engine.NoteStandIn:   {marks.StandIn, "true"},
	engine.ForgetStandIn: {marks.StandIn, ""},
}

// named returns an object that an action names. The engine has decided on these same objects.
func named[T metav1.Object](objects []T, name string) T {
	return objects[slices.IndexFunc(objects, func(o T) bool { return o.GetName() == name })]
}

func (r clusterReconciler) patchDeployment(ctx context.Context, md *clusterv1.MachineDeployment, live *cluster.Live, a engine.Action) error {
	if a.Do == engine.Repoint {
		before, earlier := md.DeepCopy(), live.Reverts.Sets[a.Entry].Spec.Template.Spec
		md.Spec.Template.Spec.InfrastructureRef, md.Spec.Template.Spec.Bootstrap.ConfigRef = earlier.InfrastructureRef, earlier.Bootstrap.ConfigRef
		return r.writer.Patch(ctx, md, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	strategy := clusterv1.RollingUpdateMachineDeploymentStrategyType
	if a.OnDelete {
		strategy = clusterv1.OnDeleteMachineDeploymentStrategyType
	}
	spec, pauseMarks := map[string]any{"rollout": map[string]any{"strategy": map[string]any{"type": strategy}}}, map[string]string{}
	if a.Do != engine.SetStrategy {
		// spec.paused and its mark change in one write, so that faultline never removes a pause that is the user's.
		spec["paused"] = nil
		for _, key := range append(marks.Retired(), marks.Paused) {
			pauseMarks[key] = ""
		}
	}
	if a.Do == engine.Pause {
		spec["paused"], pauseMarks[marks.Paused] = true, words.Time(time.Now())
	}
	return r.patchMeta(ctx, md, pauseMarks, map[string]any{"spec": spec})
}

func (r clusterReconciler) scale(ctx context.Context, o client.Object, replicas int32) error {
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}}
	scale.Spec.Replicas = replicas
	return r.writer.SubResource("scale").Update(ctx, o, client.WithSubResourceBody(scale))
}

// deleteMachine fails if the Machine has changed since it was read, since it may have recovered.
func (r clusterReconciler) deleteMachine(ctx context.Context, object *clusterv1.Cluster, m *clusterv1.Machine, reason string) error {
	err := r.writer.Delete(ctx, m.DeepCopy(), client.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion})
	if err == nil {
		r.events.recorder.Eventf(object, corev1.EventTypeNormal, "Remediating", "having the unhealthy Machine %s replaced", m.Name)
	}
	return write{action: string(engine.Remediate), reason: reason, object: m}.done(ctx, err)
}
