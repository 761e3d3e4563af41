package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/handlers/controllers/gauges"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters/status,verbs=patch

// settlingPeriod is how long a Cluster must look settled before it is called so. An edit reaches the MachineDeployments
// and then the Machines only after Cluster API has marked it as seen, and each kind has its own cache.
const settlingPeriod = 3 * time.Second

// report writes a survey as the Cluster's Events, gauges and conditions.
func (r clusterReconciler) report(ctx context.Context, object *clusterv1.Cluster, s review.Survey) (reconcile.Result, error) {
	key, table := client.ObjectKeyFromObject(object), status.Of(s)
	found := status.Conditions(s, table)
	if len(found) == 0 {
		r.gauges.Forget(key)
	} else {
		// A pending write passes in a moment, and a window closes every day, so neither is an Event.
		r.events.announce(object, slices.DeleteFunc(slices.Clone(table.Notes), func(n status.Note) bool { return n.Reason == status.Pending || n.Reason == status.Closed }))
		r.gauges.Set(key, gauges.Read(object, s, table, found))
	}
	if cluster.IsPaused(object) || !object.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, nil
	}

	if s.WriteFailure != nil {
		found = append(found, *s.WriteFailure)
	}
	next, changed := nextConditions(object, found)
	switch rest := r.untilSettled(object, found, s.Now); {
	case !changed:
		return reconcile.Result{}, nil
	case rest > 0:
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(kube.ApplyConditions(ctx, r.writer, object, next))
}

// untilSettled returns how much longer a Cluster must look settled.
func (r clusterReconciler) untilSettled(object *clusterv1.Cluster, found []metav1.Condition, now time.Time) time.Duration {
	key := client.ObjectKeyFromObject(object)
	if !meta.IsStatusConditionTrue(found, api.SettledCondition) {
		r.settledSince.stop(key)
		return 0
	}
	return settlingPeriod - now.Sub(r.settledSince.start(key, object.Generation, now))
}

// nextConditions returns faultline's conditions as they are to be stored, and whether that changes them.
func nextConditions(object *clusterv1.Cluster, found []metav1.Condition) (next []metav1.Condition, changed bool) {
	for _, stored := range object.Status.Conditions {
		if meta.FindStatusCondition(found, stored.Type) != nil {
			next = append(next, stored)
		} else if slices.Contains(api.Conditions, stored.Type) {
			changed = true
		}
	}
	for _, c := range found {
		c.ObservedGeneration = object.Generation
		changed = meta.SetStatusCondition(&next, c) || changed
	}
	return next, changed
}
