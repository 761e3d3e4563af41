package controllers

import (
	"context"
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/survey"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments/scale,verbs=update

// scaleUp brings the MachineDeployments of a moving, autoscaled pool up to their raised minimums.
// The autoscaler by default does not, and would wait for Pods that cannot be scheduled.
func (r clusterReconciler) scaleUp(ctx context.Context, s survey.Survey) error {
	var err error
	for _, move := range s.Moves {
		if s.Pool(move.Pool).Autoscaling == nil {
			continue
		}
		deployments := s.Live.ByEntry()
		for domain, target := range move.Targets {
			md := deployments[placement.EntryName(move.Pool, domain)]
			if md == nil || ptr.Deref(md.Spec.Replicas, 0) >= target {
				continue
			}
			// The resource version keeps a stale count from undoing the autoscaler's.
			scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: md.Namespace, Name: md.Name, ResourceVersion: md.ResourceVersion}}
			scale.Spec.Replicas = target
			err = errors.Join(err, ignoreStale(r.writer.SubResource("scale").Update(ctx, md.DeepCopy(), client.WithSubResourceBody(scale))))
		}
	}
	return err
}

// ignoreStale leaves a write that came too late to the watch, which brings the newer object.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
