package admission

import (
	"cmp"
	"context"
	"maps"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/review"
)

// mutateCluster also refuses: Cluster API's webhook comes next, and would otherwise refuse first, in
// the terms of entries that the user never wrote.
func (w Webhooks) mutateCluster(ctx context.Context, req admission.Request) (answer, error) {
	cluster, old, err := decode[clusterv1.Cluster](req)
	if err != nil || cluster == nil {
		return answer{}, err
	}
	sent, by := maps.Clone(cluster.Annotations), writerOf(req)
	o, err := w.reviewCluster(ctx, review.Request{Cluster: cluster, Stored: old, Mode: by.mode(), Writer: evacuation.WriterOf(by.manager)})
	a := answer{warnings: append(o.Warnings, o.Forecast...), refusals: o.Refusals}
	if err != nil || len(a.refusals) > 0 {
		return a, err
	}
	prepared := cmp.Or(o.Cluster, cluster)
	a.warnings = append(a.warnings, by.noteEvacuations(prepared, old, o)...)
	a.patch, err = topologyPatch(req.Object.Raw, cluster.Spec.Topology, prepared.Spec.Topology)
	if !maps.Equal(sent, prepared.Annotations) {
		a.patch = append(a.patch, jsonpatch.NewOperation("add", "/metadata/annotations", prepared.Annotations))
	}
	return a, err
}

// validateCluster holds to the rules whatever later webhooks have changed.
func (w Webhooks) validateCluster(ctx context.Context, req admission.Request) (answer, error) {
	cluster, old, err := decode[clusterv1.Cluster](req)
	if err != nil || cluster == nil {
		return answer{}, err
	}
	o, err := w.reviewCluster(ctx, review.Request{Cluster: cluster, Stored: old, Mode: review.Validate})
	if err != nil {
		return answer{}, err
	}
	denied, err := w.checkStagingAccess(ctx, req, o.State, old)
	return answer{refusals: append(o.Refusals, denied...)}, err
}

func (w Webhooks) reviewCluster(ctx context.Context, req review.Request) (review.Outcome, error) {
	if !review.IsReviewed(req.Cluster) {
		return review.Outcome{}, nil
	}
	madeUp, err := isMadeUp(ctx, w, client.ObjectKeyFromObject(req.Cluster), req.Stored)
	if err != nil {
		return review.Outcome{}, err
	}
	req.Unproven, req.Now, req.StuckAfter = madeUp, time.Now(), w.StuckAfter
	if req.Mode == review.Advance {
		// A step cannot be taken back. Noting a change can, and one edit of a ClusterClass has a whole fleet do that.
		if o, onlyNotes := review.OnlyNotesChange(ctx, w.Cached, req); onlyNotes {
			return o, nil
		}
		return review.Run(ctx, w.Live, req)
	}
	o, err := review.Run(ctx, w.Cached, req)
	// The cache may lag behind a ClusterClass that the same kubectl apply has just written.
	if cacheIsEnough := err == nil && o.State != nil && len(o.Refusals) == 0; !cacheIsEnough || o.TakesAway() {
		o, err = review.Run(ctx, w.Live, req)
	}
	return o, err
}
