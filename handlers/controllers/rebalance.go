package controllers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/pkg/api"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=kubeadmcontrolplanes,verbs=patch

func changesControlPlane(s survey.Survey) bool {
	return s.KCP != nil && (!s.Rebalance.After.IsZero() || s.Rebalance.Mark != s.KCP.Annotations[api.RebalancingAnnotation])
}

// rebalance writes the decision on the KubeadmControlPlane. A rollout cannot be taken back, so the
// decision is made again without the cache.
func (r clusterReconciler) rebalance(ctx context.Context, cached survey.Survey) error {
	if !changesControlPlane(cached) {
		return nil
	}
	s, err := r.surveyLive(ctx, cached.Review.Cluster)
	if err != nil || !changesControlPlane(s) {
		return err
	}
	kcp := s.KCP.DeepCopy()
	delete(kcp.Annotations, api.RebalancingAnnotation)
	if !s.Rebalance.After.IsZero() {
		kcp.Spec.Rollout.After = metav1.NewTime(s.Rebalance.After)
		metav1.SetMetaDataAnnotation(&kcp.ObjectMeta, api.RebalancingAnnotation, s.Rebalance.Mark)
		log.FromContext(ctx).Info("Rebalancing the control plane", "rolloutAfter", s.Rebalance.After)
	}
	return r.writer.Patch(ctx, kcp, client.MergeFromWithOptions(s.KCP, client.MergeFromWithOptimisticLock{}))
}
