package controllers

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/handlers/controllers/gauges"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/workload"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=patch

type clusterReconciler struct {
	*clients
	stuckAfter engine.StuckAfter
	fleet      *fleet
	gauges     *gauges.Fleet
	requests   *requests
	followers  *followers
	// settledSince is when each Cluster's generation began to look settled, and failingSince when its writes began to fail.
	settledSince, failingSince *startTimes
}

func newClusterReconciler(c *clients, o Options) clusterReconciler {
	return clusterReconciler{
		clients: c, stuckAfter: o.StuckAfter, fleet: &fleet{Fleet: controlplane.NewFleet(o.MaxConcurrentRebalances)},
		gauges: &gauges.Fleet{}, requests: &requests{}, followers: &followers{}, settledSince: &startTimes{}, failingSince: &startTimes{},
	}
}

// Reconcile surveys a Cluster, acts on that, and reports it.
func (r clusterReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	object := &clusterv1.Cluster{}
	err := r.cached.Get(ctx, req.NamespacedName, object)
	if apierrors.IsNotFound(err) || err == nil && !r.isWatched(object) {
		r.forget(req.NamespacedName)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	s, err := review.TakeSurvey(ctx, r.cached, object, object, r.stuckAfter)
	if err != nil {
		return reconcile.Result{}, err
	}

	acted, actErr := r.act(ctx, object, s)
	s.Attended, s.WriteFailure = true, r.writeFailure(object, s, actErr)
	reported, reportErr := r.report(ctx, object, s)
	if err := errors.Join(actErr, reportErr); err != nil {
		return reconcile.Result{}, err
	}
	return util.LowestNonZeroResult(acted, reported), nil
}

func (r clusterReconciler) forget(key client.ObjectKey) {
	r.gauges.Forget(key)
	r.requests.forget(key)
	r.followers.forget(key)
	r.settledSince.stop(key)
	r.failingSince.stop(key)
}

// act makes the writes that a survey from the cache calls for. One that fails holds up none of the others.
func (r clusterReconciler) act(ctx context.Context, object *clusterv1.Cluster, s review.Survey) (reconcile.Result, error) {
	// These come first, since the health checks' timeouts are running, and Pods may be waiting for a Node.
	urgentErr := errors.Join(r.holdMachines(ctx, s), r.removeEmptyRevisions(ctx, object, s))
	r.askWorkloadCluster(ctx, object, s)
	if !s.AwaitsStaging() {
		r.followers.forget(client.ObjectKeyFromObject(object))
	}
	switch {
	case cluster.IsPaused(object):
		r.fleet.Report(fleetKey(object), controlplane.User, s.Now)
		// The Cluster may be about to be moved. Its copies would have no status, and an open gate would then lose Machines.
		return reconcile.Result{}, errors.Join(urgentErr, r.takeActions(ctx, object, s))
	case s.State == nil:
		result, err := r.releaseForeign(ctx, object)
		return result, errors.Join(urgentErr, err, r.abandonControlPlane(ctx, object), r.announceEndings(ctx, object))
	case s.Pending:
		// The write to the Cluster brings the next reconcile.
		return reconcile.Result{}, errors.Join(urgentErr, r.admitAgain(ctx, object), r.takeActions(ctx, object, s), r.rebalance(ctx, s))
	}
	err := errors.Join(urgentErr, r.takeActions(ctx, object, s), r.releaseMachines(ctx, object, s), r.labelMachines(ctx, s.State),
		r.rebalance(ctx, s), r.announceEndings(ctx, object))
	following, askErr := r.followStaging(ctx, s)
	if err := errors.Join(err, askErr); err != nil {
		return reconcile.Result{}, err
	}
	return util.LowestNonZeroResult(following, reconcile.Result{RequeueAfter: s.NextLook()}), nil
}

// askWorkloadCluster hands the survey's needs to the workload controller. A Cluster that has left faultline needs only its cordons lifted.
func (r clusterReconciler) askWorkloadCluster(ctx context.Context, object *clusterv1.Cluster, s review.Survey) {
	asked := request{cluster: object, question: s.Asks(), shift: s.Shift()}
	if s.State == nil && hasAnswers(object) && review.IsReviewed(object) && !cluster.IsPaused(object) {
		if class, _ := r.foreignClass(ctx, object); class != nil { // releaseForeign returns the error
			asked.question, asked.shift = &workload.Question{}, &workload.Shift{}
		}
	}
	r.requests.put(asked)
}

// surveyLive takes a survey again without the cache, before a write that cannot be taken back. It returns an empty one
// if the Cluster was edited meanwhile, because the objects that were read may then follow that edit.
func (r clusterReconciler) surveyLive(ctx context.Context, cached *clusterv1.Cluster) (review.Survey, error) {
	key, before, after := client.ObjectKeyFromObject(cached), &clusterv1.Cluster{}, &clusterv1.Cluster{}
	if err := r.live.Get(ctx, key, before); err != nil {
		return review.Survey{}, client.IgnoreNotFound(err)
	}
	s, err := review.TakeSurvey(ctx, r.live, before, before, r.stuckAfter)
	if err == nil {
		err = r.live.Get(ctx, key, after)
	}
	if err != nil || isEdited(before, after) {
		return review.Survey{}, client.IgnoreNotFound(err)
	}
	return s, nil
}

func isEdited(before, after *clusterv1.Cluster) bool {
	return before.Generation != after.Generation || cluster.Differ(before, after)
}

// admitAgain sends an empty patch and leaves the edit to the webhook. What a webhook writes belongs
// to no field manager, so it never conflicts with the user's next apply.
func (r clusterReconciler) admitAgain(ctx context.Context, object *clusterv1.Cluster) error {
	written := object.DeepCopy()
	err := r.writer.Patch(ctx, written, client.RawPatch(types.MergePatchType, []byte("{}")))
	if err == nil && !isEdited(object, written) {
		err = errors.New("admission has not prepared the Cluster; if this lasts, check that faultline's webhook is installed")
	}
	return client.IgnoreNotFound(write{action: "Admit", reason: "EntriesOrMarksAreBehind", object: object}.done(ctx, err))
}
