package admission

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/review"
)

func (w Webhooks) validateClusterClass(ctx context.Context, req admission.Request) (answer, error) {
	class, old, err := decode[clusterv1.ClusterClass](req)
	if err != nil {
		return answer{}, err
	}
	if old != nil {
		madeUp, err := isMadeUp(ctx, w, client.ObjectKeyFromObject(old), old)
		if err != nil {
			return answer{}, err
		}
		if madeUp {
			// The request is then checked as a creation, so that the answer tells nothing of the Clusters that use the ClusterClass.
			old = nil
		}
	}
	refusals, warnings, err := review.Class(ctx, w.Live, class, old)
	return answer{refusals: refusals, warnings: warnings}, err
}
