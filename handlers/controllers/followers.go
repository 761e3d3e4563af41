package controllers

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
)

// followers are the Clusters that wait for others. They are reconciled when those change, and so need no polling.
type followers struct {
	mu      sync.RWMutex
	waiting map[client.ObjectKey]*review.Staging
}

// set records what a Cluster waits for. It reports whether that is a Cluster which it did not wait for before,
// and whose last change may therefore have gone unheard.
func (f *followers) set(follower client.ObjectKey, staging *review.Staging) (isNew bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.waiting[follower]
	if f.waiting == nil {
		f.waiting = map[client.ObjectKey]*review.Staging{}
	}
	f.waiting[follower] = &review.Staging{Staging: staging.Staging, Read: staging.Read}
	return before == nil || slices.ContainsFunc(staging.Read, func(key client.ObjectKey) bool { return !slices.Contains(before.Read, key) })
}

func (f *followers) forget(follower client.ObjectKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.waiting, follower)
}

// of returns the Clusters that wait for an object's Cluster, or that would select it.
func (f *followers) of(_ context.Context, o client.Object) (requests []reconcile.Request) {
	key := client.ObjectKey{Namespace: o.GetNamespace(), Name: o.GetLabels()[clusterv1.ClusterNameLabel]}
	_, isCluster := o.(*clusterv1.Cluster)
	if isCluster {
		key.Name = o.GetName()
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	for follower, staging := range f.waiting {
		if slices.Contains(staging.Read, key) || isCluster && staging.Selects(o) {
			requests = append(requests, reconcile.Request{NamespacedName: follower})
		}
	}
	return requests
}

// andOwn adds the object's own Cluster.
func (f *followers) andOwn(ctx context.Context, o client.Object) []reconcile.Request {
	return append(clusterOf(ctx, o), f.of(ctx, o)...)
}

// followStaging has the Cluster reconciled when one that goes first changes, and asks those whether they have seen the change.
func (r clusterReconciler) followStaging(ctx context.Context, s review.Survey) (result reconcile.Result, err error) {
	if s.AwaitsStaging() && r.followers.set(client.ObjectKeyFromObject(s.Cluster), s.Staging) {
		result.RequeueAfter = time.Second
	}
	for _, staging := range s.ToAsk() {
		asked := staging.DeepCopy()
		cluster.SetAskedAt(asked, s.Now)
		// Only one of many followers gets its write through. The others hear of that.
		written := r.writer.Patch(ctx, asked, client.MergeFromWithOptions(staging, client.MergeFromWithOptimisticLock{}), client.FieldOwner(marks.Asker))
		if !apierrors.IsConflict(written) {
			err = errors.Join(err, client.IgnoreNotFound(write{action: "Ask", reason: "ItGoesFirst", object: staging}.done(ctx, written)))
		}
	}
	return result, err
}
