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
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/survey"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments/scale;machinesets/scale,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=delete

// takeActions does what no field of an entry can. That may delete Machines, so it decides again without the
// cache, and each write fails if its object has changed since.
func (r clusterReconciler) takeActions(ctx context.Context, object *clusterv1.Cluster, cached survey.Survey) error {
	if len(cached.Actions()) == 0 {
		return nil
	}
	s, err := r.surveyLive(ctx, object)
	if err != nil {
		return err
	}
	live, failed := cluster.NewLive(object, s.Review.Live), sets.New[string]()
	live.Reverts = s.Review.Twins
	var errs []error
	for _, a := range s.Actions() {
		if failed.Has(a.Entry) {
			continue
		}
		if err := r.take(ctx, object, live, a); err != nil {
			failed.Insert(a.Entry)
			errs = append(errs, client.IgnoreNotFound(err))
			continue
		}
		log.FromContext(ctx).Info("Acted on an entry", "entry", a.Entry, "action", a.Do, "object", a.Name, "replicas", a.Replicas)
	}
	return errors.Join(errs...)
}

// letGo is for a Cluster that has moved to a ClusterClass without faultline. One that cannot be read keeps its gates and its holds.
func (r clusterReconciler) letGo(ctx context.Context, object *clusterv1.Cluster) (reconcile.Result, error) {
	key := object.GetClassKey()
	class, err := r.cached.Class(ctx, key.Namespace, key.Name)
	if class == nil || classes.UsesFaultline(class) || annotations.IsPaused(object, object) {
		return reconcile.Result{}, err
	}
	existing, err := r.cached.Inventory(ctx, object)
	if err != nil {
		return reconcile.Result{}, err
	}
	holding, err := r.releaseRecovered(ctx, object, existing)
	t, live := cluster.Foreign(object, class), cluster.NewLive(object, existing)
	for _, e := range t.Entries() {
		for _, a := range gate.Release(e.Name, live.Deployment(e.Name), t.HasUsersOnDelete(e), engine.Moment{Seen: cluster.IsSeen(object)}) {
			err = errors.Join(err, client.IgnoreNotFound(r.take(ctx, object, live, a)))
		}
	}
	if holding && err == nil {
		return reconcile.Result{RequeueAfter: recheck}, nil
	}
	return reconcile.Result{}, err
}

func (r clusterReconciler) take(ctx context.Context, cluster *clusterv1.Cluster, live cluster.Live, a engine.Action) error {
	md := live.DeploymentOf(a.Entry).DeepCopy()
	switch a.Do {
	case engine.Pause:
		return r.setGate(ctx, md, time.Now().UTC().Format(time.RFC3339), map[string]any{"paused": true, "rollout": strategy(a)})
	case engine.Unpause:
		return r.setGate(ctx, md, "", map[string]any{"paused": nil, "rollout": strategy(a)})
	case engine.SetStrategy:
		return r.annotate(ctx, md, nil, map[string]any{"spec": map[string]any{"rollout": strategy(a)}})
	case engine.Repoint:
		before, earlier := md.DeepCopy(), live.Reverts[a.Entry].Spec.Template.Spec
		md.Spec.Template.Spec.InfrastructureRef, md.Spec.Template.Spec.Bootstrap.ConfigRef = earlier.InfrastructureRef, earlier.Bootstrap.ConfigRef
		return r.writer.Patch(ctx, md, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	case engine.ScaleDeployment:
		return r.setReplicas(ctx, md, a.Replicas)
	case engine.ScaleSet, engine.CancelSurge:
		return r.setReplicas(ctx, named(live.SetsOf(a.Entry), a.Name).DeepCopy(), a.Replicas)
	case engine.Mark:
		return r.setDeleteMark(ctx, named(live.MachinesOf(a.Entry), a.Name), marks.Ours)
	case engine.Unmark:
		return r.setDeleteMark(ctx, named(live.MachinesOf(a.Entry), a.Name), "")
	case engine.NoteStandIn:
		return r.annotateMachine(ctx, named(live.MachinesOf(a.Entry), a.Name), marks.StandIn, "true")
	case engine.ForgetStandIn:
		return r.annotateMachine(ctx, named(live.MachinesOf(a.Entry), a.Name), marks.StandIn, "")
	case engine.Remediate:
		return r.remediate(ctx, cluster, named(live.MachinesOf(a.Entry), a.Name).DeepCopy())
	}
	return fmt.Errorf("the action %s is unknown", a.Do)
}

// named returns an object that an action names. The engine has decided on these same objects.
func named[T metav1.Object](objects []T, name string) T {
	return objects[slices.IndexFunc(objects, func(o T) bool { return o.GetName() == name })]
}

func strategy(a engine.Action) map[string]any {
	kind := clusterv1.RollingUpdateMachineDeploymentStrategyType
	if a.OnDelete {
		kind = clusterv1.OnDeleteMachineDeploymentStrategyType
	}
	return map[string]any{"strategy": map[string]any{"type": kind}}
}

// setGate writes a MachineDeployment's spec and the mark of faultline's pause together.
func (r clusterReconciler) setGate(ctx context.Context, md *clusterv1.MachineDeployment, mark string, spec map[string]any) error {
	values := map[string]string{marks.Paused: mark}
	for _, key := range marks.Retired() {
		values[key] = ""
	}
	return r.annotate(ctx, md, values, map[string]any{"spec": spec})
}

// setDeleteMark annotates a Machine with delete-machine. "" removes that.
func (r clusterReconciler) setDeleteMark(ctx context.Context, m *clusterv1.Machine, value string) error {
	return r.annotateMachine(ctx, m, clusterv1.DeleteMachineAnnotation, value)
}

// annotateMachine writes through a copy, because the Machine belongs to the cache. "" removes the annotation.
func (r clusterReconciler) annotateMachine(ctx context.Context, m *clusterv1.Machine, key, value string) error {
	return r.annotate(ctx, m.DeepCopy(), map[string]string{key: value}, map[string]any{})
}

func (r clusterReconciler) setReplicas(ctx context.Context, o client.Object, replicas int32) error {
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}}
	scale.Spec.Replicas = replicas
	return r.writer.SubResource("scale").Update(ctx, o, client.WithSubResourceBody(scale))
}

func (r clusterReconciler) remediate(ctx context.Context, cluster *clusterv1.Cluster, m *clusterv1.Machine) error {
	if err := r.writer.Delete(ctx, m, client.Preconditions{UID: &m.UID, ResourceVersion: &m.ResourceVersion}); err != nil {
		return err
	}
	r.events.recorder.Eventf(cluster, corev1.EventTypeNormal, "Remediating", "having the unhealthy Machine %s replaced", m.Name)
	return nil
}
