package controllers

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/handlers/controllers/gauges"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/survey"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters/status,verbs=patch

// settling is how long a Cluster must look settled before it is called so. An edit reaches the MachineDeployments
// and then the Machines only after Cluster API has marked it as seen, and each kind has its own cache.
const settling = 3 * time.Second

// calm is since when a generation of a Cluster has looked settled.
type calm struct {
	generation int64
	since      time.Time
}

// report sets a Cluster's gauges and its conditions.
func (r clusterReconciler) report(ctx context.Context, cluster *clusterv1.Cluster, s survey.Survey) (reconcile.Result, error) {
	key, table := client.ObjectKeyFromObject(cluster), s.Status()
	found := s.Conditions(table)
	if len(found) == 0 {
		r.gauges.Forget(key)
	} else {
		reading := gauges.Reading{Groups: table.Groups, Conditions: found, Evacuated: evacuation.Domains(cluster), Terms: evacuation.TermsOf(marks.Migrate(cluster))}
		if s.Review.Topology != nil {
			reading.WaitingSince, reading.Failed = s.WaitingSince(), s.Review.Subject().FailedDomains()
		}
		r.gauges.Set(key, reading)
	}
	if annotations.IsPaused(cluster, cluster) || !cluster.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, nil
	}
	next, changed := restate(cluster, found)
	if rest := r.untilSettled(cluster, found, s.Now); rest > 0 && changed {
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	if !changed {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(kube.ApplyConditions(ctx, r.writer, cluster, next))
}

// untilSettled returns how much longer a Cluster must look settled.
func (r clusterReconciler) untilSettled(cluster *clusterv1.Cluster, found []metav1.Condition, now time.Time) time.Duration {
	key := client.ObjectKeyFromObject(cluster)
	if !meta.IsStatusConditionTrue(found, status.Settled) {
		r.calm.Delete(key)
		return 0
	}
	known, _ := r.calm.Load(key)
	c, _ := known.(calm)
	if c.since.IsZero() || c.generation != cluster.Generation {
		c = calm{generation: cluster.Generation, since: now}
		r.calm.Store(key, c)
	}
	return settling - now.Sub(c.since)
}

// restate returns faultline's conditions as they are to be stored, and whether that changes them.
func restate(cluster *clusterv1.Cluster, found []metav1.Condition) (next []metav1.Condition, changed bool) {
	next = slices.DeleteFunc(slices.Clone(cluster.Status.Conditions), func(c metav1.Condition) bool { return c.Type != status.Settled && c.Type != status.Resilient })
	if len(found) == 0 {
		return nil, len(next) > 0
	}
	for _, c := range found {
		c.ObservedGeneration = cluster.Generation
		changed = meta.SetStatusCondition(&next, c) || changed
	}
	return next, changed
}
