package controllers

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/status"
)

// endings words the writes that admission has seen end an evacuation.
func endings(cluster *clusterv1.Cluster) (notes []status.Note) {
	for _, e := range evacuation.Endings(cluster) {
		notes = append(notes, status.Note{Reason: "EvacuationEnded", Warning: true, Message: e.String() + " at " + e.At.Format(time.RFC3339)})
	}
	return notes
}

// forgetEndings removes those that have been announced. It fails if there has been another since.
func (r clusterReconciler) forgetEndings(ctx context.Context, cluster *clusterv1.Cluster) error {
	if _, has := cluster.Annotations[marks.Ended]; !has {
		return nil
	}
	_, err := kube.SwapAnnotations(ctx, r.writer, cluster, &clusterv1.Cluster{}, []string{marks.Ended})
	return withoutValues(client.IgnoreNotFound(err))
}
