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
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
)

// mutateCluster also refuses: Cluster API's webhook comes next, and would otherwise refuse first, in
// the terms of entries that the user never wrote.
func (w Webhooks) mutateCluster(ctx context.Context, req admission.Request) (answer, error) {
	cluster, old, err := decode[clusterv1.Cluster](req)
	if err != nil || cluster == nil {
		return answer{}, err
	}
	sent := maps.Clone(cluster.Annotations)
	o, err := w.reviewCluster(ctx, review.Request{Cluster: cluster, Stored: old, Mode: writerOf(req).mode(), Writer: evacuation.WriterOf(writerOf(req).manager)})
	a, prepared := answer{warnings: append(o.Verdict.Warnings, o.Forecast...), refusals: o.Verdict.Refusals}, cmp.Or(o.Cluster, cluster)
	if err != nil || len(a.refusals) > 0 {
		return a, err
	}
	a.warnings = append(a.warnings, writerOf(req).noteEvacuations(prepared, old, o)...)
	if a.patch, err = topologyPatch(req.Object.Raw, cluster.Spec.Topology, prepared.Spec.Topology); !maps.Equal(sent, prepared.Annotations) {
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
	o, err := w.reviewCluster(ctx, review.Request{Cluster: cluster, Stored: old, Mode: review.Judge})
	return answer{refusals: o.Verdict.Refusals}, err
}

func (w Webhooks) reviewCluster(ctx context.Context, req review.Request) (review.Outcome, error) {
	if !req.Cluster.Spec.Topology.IsDefined() || !req.Cluster.DeletionTimestamp.IsZero() {
		return review.Outcome{}, nil
	}
	madeUp, err := isMadeUp(ctx, w, client.ObjectKeyFromObject(req.Cluster), req.Stored)
	if err != nil {
		return review.Outcome{}, err
	}
	req.Unproven, req.Now, req.Patience = madeUp, time.Now(), engine.StuckAfter(w.StuckAfter)
	if req.Mode == review.Advance {
		return review.Run(ctx, w.Live, req) // such a step cannot be taken back
	}
	o, err := review.Run(ctx, w.Cached, req)
	// The cache may lag behind a ClusterClass that the same kubectl apply has just written.
	if err != nil || o.Topology == nil || len(o.Verdict.Refusals) > 0 || o.Verdict.Destructive {
		o, err = review.Run(ctx, w.Live, req)
	}
	return o, err
}
