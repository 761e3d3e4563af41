package controllers

import (
	"cmp"
	"context"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
)

const (
	// lookTimeout is generous, since a look lists every Pod of a cluster that may be large.
	lookTimeout = 2 * time.Minute
	// Looks follow each other quickly while a wait is young, and ever more slowly as it lasts.
	minLookInterval, maxLookInterval = 2 * time.Second, time.Minute
)

// workloadReconciler answers the Cluster controller's requests, and stores the answers in the Cluster.
type workloadReconciler struct {
	writer   client.Client
	requests *requests
	connect  workload.Connect
	slots    *slots
}

// Reconcile looks into one workload cluster.
func (r workloadReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	asked, found := r.requests.get(req.NamespacedName)
	if !found {
		return reconcile.Result{}, nil
	}
	began, answered := time.Now(), asked.cluster.DeepCopy()
	waitingSince := r.answer(ctx, asked, answered)
	if err := r.store(ctx, asked.cluster, answered); err != nil || waitingSince.IsZero() {
		return reconcile.Result{}, err
	}
	// Nothing in a workload cluster is watched. A slow one gets time to breathe.
	interval := min(max(time.Since(waitingSince)/10, minLookInterval), maxLookInterval)
	return reconcile.Result{RequeueAfter: max(interval, 5*time.Since(began))}, nil
}

// answer writes the new marks into a copy of the Cluster. It returns since when the latest answer has stood that can change, or zero.
func (r workloadReconciler) answer(ctx context.Context, asked request, answered *clusterv1.Cluster) (since time.Time) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	// The end of an evacuation uncordons its Nodes before the Machines that stood in for them may go.
	switch key := client.ObjectKeyFromObject(asked.cluster); {
	case asked.shift == nil:
	case asked.shift.OpensConnection(asked.cluster) && !r.slots.take(key, time.Now()):
		since = time.Now()
	default:
		progress := asked.shift.CarryOut(ctx, r.connect, asked.cluster)
		marks.Set(answered, marks.Cordons, progress.String())
		if progress != nil && progress.Unseen != workload.NoAccess {
			since = progress.Since
		}
		if since.IsZero() {
			r.slots.release(key)
		}
	}
	if q := asked.question; q != nil {
		stored, report := workload.ReportOf(asked.cluster), workload.Answer(ctx, r.connect, asked.cluster, *q)
		if report.Replaces(stored, *q) {
			marks.Set(answered, marks.Workloads, report.String())
			stored = report
		}
		if q.NeedsLook() && report.Unseen != workload.NoAccess || q.Overdue {
			since = engine.Later(since, cmp.Or(stored.Since, stored.At))
		}
	}
	return since
}

// store drops an answer if the turn has gone on, or the user has approved something, since the question was asked. The Cluster controller then asks again.
func (r workloadReconciler) store(ctx context.Context, asked, answered *clusterv1.Cluster) error {
	if maps.Equal(asked.Annotations, answered.Annotations) {
		return nil
	}
	_, err := kube.SwapAnnotations(ctx, r.writer, asked, answered, answerKeys, client.FieldOwner(marks.Reporter))
	if apierrors.IsInvalid(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeTooLong) {
		return nil
	}
	return client.IgnoreNotFound(write{action: "Report", reason: "WorkloadsLookedAt", object: asked}.done(ctx, err))
}
