package admission

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/pkg/topology"
)

// mutateCluster also refuses: Cluster API's webhook comes next, and would otherwise refuse first, in
// the terms of entries that the user never wrote.
func (w Webhooks) mutateCluster(ctx context.Context, req admission.Request) (answer, error) {
	cluster, old, err := decode[clusterv1.Cluster](req)
	if err != nil {
		return answer{}, err
	}
	restored := restoreEvacuation(req.UserInfo.Username, cluster, old)
	o, err := w.reviewCluster(ctx, cluster, old, topology.Write.Prepare)
	a := answer{warnings: append(o.Warnings, o.Forecast...), refusals: o.Refusals}
	if err == nil && o.Topology != nil && len(o.Refusals) == 0 {
		a.patch, err = topologyPatch(req.Object.Raw, cluster.Spec.Topology, o.Cluster.Spec.Topology)
	}
	a.patch = append(restored, a.patch...)
	return a, err
}

// validateCluster holds to the rules whatever later webhooks have changed.
func (w Webhooks) validateCluster(ctx context.Context, req admission.Request) (answer, error) {
	cluster, old, err := decode[clusterv1.Cluster](req)
	if err != nil {
		return answer{}, err
	}
	o, err := w.reviewCluster(ctx, cluster, old, topology.Write.Judge)
	return answer{refusals: o.Refusals}, err
}

func (w Webhooks) reviewCluster(ctx context.Context, cluster, old *clusterv1.Cluster, run step) (Outcome, error) {
	if cluster == nil || !cluster.Spec.Topology.IsDefined() || !cluster.DeletionTimestamp.IsZero() {
		return Outcome{}, nil
	}
	o, err := review(ctx, w.Cached, cluster, old, run)
	// The cache may lag behind a ClusterClass that the same kubectl apply has just written.
	if err != nil || o.Topology == nil || len(o.Refusals) > 0 || o.Destructive {
		o, err = review(ctx, w.Live, cluster, old, run)
	}
	return o, err
}
