package controllers

import (
	"context"
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/survey"
	"github.com/capi-faultline/faultline/pkg/placement"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments/scale,verbs=update

// scaleUp brings a moving pool's MachineDeployments up to their targets where nobody else will. The
// autoscaler by default ignores a raised minimum. Cluster API writes nothing to one that awaits an
// upgrade, and the upgrade may itself be waiting for the domain that is being left.
func (r clusterReconciler) scaleUp(ctx context.Context, s survey.Survey) error {
	if len(s.Moves) == 0 || !topology.Seen(s.Cluster) || s.Subject().Failure() != nil {
		return nil
	}
	var err error
	deployments := s.Live.ByEntry()
	for _, move := range s.Moves {
		for domain, target := range move.Targets {
			md := deployments[placement.EntryName(move.Pool, domain)]
			if md == nil || ptr.Deref(md.Spec.Replicas, 0) >= target {
				continue
			}
			// The resource version keeps a stale count from undoing the autoscaler's.
			scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: md.Namespace, Name: md.Name, ResourceVersion: md.ResourceVersion}}
			scale.Spec.Replicas = target
			err = errors.Join(err, client.IgnoreNotFound(r.writer.SubResource("scale").Update(ctx, md.DeepCopy(), client.WithSubResourceBody(scale))))
		}
	}
	return err
}
