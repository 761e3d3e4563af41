package controllers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/survey"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=patch

type clusterReconciler struct{ *clients }

// recheck is how often a Cluster is looked at while something moves or is stuck.
const recheck = 10 * time.Second

// Reconcile surveys a Cluster, acts on that, and reports it.
func (r clusterReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.cached.Get(ctx, req.NamespacedName, cluster); apierrors.IsNotFound(err) {
		r.gauges.Forget(req.NamespacedName)
		r.calm.Delete(req.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	s, err := survey.Take(ctx, r.cached, cluster, cluster, r.patience)
	if err != nil {
		return reconcile.Result{}, err
	}
	acted, actErr := r.act(ctx, cluster, s)
	reported, reportErr := r.report(ctx, cluster, s)
	if err := errors.Join(actErr, reportErr); err != nil {
		return reconcile.Result{}, err
	}
	return util.LowestNonZeroResult(acted, reported), nil
}

func (r clusterReconciler) act(ctx context.Context, cluster *clusterv1.Cluster, s survey.Survey) (reconcile.Result, error) {
	if s.Review.Topology != nil || len(s.Notes) > 0 {
		r.events.announce(cluster, slices.Concat(endings(cluster), s.Notes))
	}
	holdErr := r.holdMachines(ctx, s)
	switch {
	case annotations.IsPaused(cluster, cluster):
		r.fleet.Report(client.ObjectKeyFromObject(cluster), controlplane.ForUser, s.Now)
		// The Cluster may be about to be moved. Its copies would have no status, and an open gate would then lose Machines.
		return reconcile.Result{}, errors.Join(holdErr, r.takeActions(ctx, cluster, s))
	case s.Review.Topology == nil:
		result, err := r.letGo(ctx, cluster)
		return result, errors.Join(err, r.abandon(ctx, cluster))
	case s.Pending:
		return reconcile.Result{}, errors.Join(holdErr, r.admitAgain(ctx, cluster), r.takeActions(ctx, cluster, s), r.rebalance(ctx, s))
	}
	err := errors.Join(holdErr, r.takeActions(ctx, cluster, s), r.releaseMachines(ctx, cluster, s), r.labelMachines(ctx, s.Review.Topology, s.Review.Live),
		r.rebalance(ctx, s), r.forgetEndings(ctx, cluster))
	switch due := s.NextDue(); {
	case err != nil:
		return reconcile.Result{}, err
	case s.Restless():
		return reconcile.Result{RequeueAfter: recheck}, nil
	case !due.IsZero():
		return reconcile.Result{RequeueAfter: due.Sub(s.Now)}, nil
	}
	return reconcile.Result{}, nil
}

// surveyLive takes a survey again without the cache. It returns an empty one if the Cluster was edited
// meanwhile, because the objects that were read may then follow that edit.
func (r clusterReconciler) surveyLive(ctx context.Context, cached *clusterv1.Cluster) (survey.Survey, error) {
	key, cluster, after := client.ObjectKeyFromObject(cached), &clusterv1.Cluster{}, &clusterv1.Cluster{}
	if err := r.live.Get(ctx, key, cluster); err != nil {
		return survey.Survey{}, client.IgnoreNotFound(err)
	}
	s, err := survey.Take(ctx, r.live, cluster, cluster, r.patience)
	if err == nil {
		err = r.live.Get(ctx, key, after)
	}
	if err != nil || after.Generation != cluster.Generation || survey.Differ(after, cluster) {
		return survey.Survey{}, client.IgnoreNotFound(err)
	}
	return s, nil
}

// admitAgain sends an empty patch and leaves the edit to the webhook. What a webhook writes belongs
// to no field manager, so it never conflicts with the user's next apply.
func (r clusterReconciler) admitAgain(ctx context.Context, cluster *clusterv1.Cluster) error {
	written := cluster.DeepCopy()
	if err := r.writer.Patch(ctx, written, client.RawPatch(types.MergePatchType, []byte("{}"))); err != nil {
		return withoutValues(client.IgnoreNotFound(err))
	}
	if written.Generation == cluster.Generation && !survey.Differ(written, cluster) {
		return errors.New("admission has not prepared the Cluster; if this lasts, check that faultline's webhook is installed")
	}
	return nil
}

// withoutValues keeps a refusal's message, which can quote a variable, out of the log.
func withoutValues(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return fmt.Errorf("the API server refused the write as %s", apierrors.ReasonForError(err))
	}
	return err
}
