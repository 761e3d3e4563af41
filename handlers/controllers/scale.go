package controllers

import (
	"context"
	"errors"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/internal/topology"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments/scale,verbs=update

// scalings returns the engine's waits that are the controller's to end. There are none until Cluster API
// has carried out the entries, since it may be about to scale the MachineDeployments itself.
func scalings(s survey.Survey) []pool.Wait {
	if s.Review.Topology == nil || s.Pending || len(s.Review.Verdict.Refusals) > 0 || !topology.Seen(s.Review.Cluster) || s.Review.Subject().Failure() != nil {
		return nil
	}
	var waits []pool.Wait
	for _, p := range s.Review.Verdict.Pools {
		waits = append(waits, p.Step.Waits...)
	}
	return slices.DeleteFunc(waits, func(w pool.Wait) bool { return w.For != pool.Scaling })
}

// scale brings the pools' MachineDeployments inside their bounds. That can delete machines, so the
// decision is made again without the cache.
func (r clusterReconciler) scale(ctx context.Context, cached survey.Survey) error {
	if len(scalings(cached)) == 0 {
		return nil
	}
	s, err := r.surveyLive(ctx, cached.Review.Cluster)
	if err != nil {
		return err
	}
	deployments := s.Review.Live.ByEntry()
	for _, w := range scalings(s) {
		err = errors.Join(err, r.setReplicas(ctx, deployments[w.Entry].DeepCopy(), w.Machines))
	}
	return err
}

// setReplicas fails if the object has changed, so that a stale count does not undo someone else's.
func (r clusterReconciler) setReplicas(ctx context.Context, o client.Object, replicas int32) error {
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), ResourceVersion: o.GetResourceVersion()}}
	scale.Spec.Replicas = replicas
	return client.IgnoreNotFound(r.writer.SubResource("scale").Update(ctx, o, client.WithSubResourceBody(scale)))
}
