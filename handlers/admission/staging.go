package admission

import (
	"context"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// checkStagingAccess refuses a new selection of Clusters in a namespace where the writer may not list them. Its status would tell of them.
func (w Webhooks) checkStagingAccess(ctx context.Context, req admission.Request, s *cluster.State, old *clusterv1.Cluster) (errs field.ErrorList, err error) {
	if s == nil || s.Layout.Rollout.After == nil {
		return nil, nil
	}
	var before *placement.Staging
	if old != nil {
		before = cluster.StagingOf(old)
	}
	staging := cluster.StagingOf(s.Cluster)
	for _, namespace := range staging.Namespaces {
		isKnown := before != nil && slices.Contains(before.Namespaces, namespace) && before.Selector.String() == staging.Selector.String()
		if namespace == s.Cluster.Namespace || isKnown {
			continue
		}
		user := req.UserInfo
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "list", Group: clusterv1.GroupVersion.Group, Resource: "clusters"},
		}}
		for key, values := range user.Extra {
			review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
		}
		if err := w.Reviews.Create(ctx, review); err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			errs = append(errs, refusal.NotAllowed.Invalid(placement.AfterPath.Child("namespaces"), namespace,
				"%s may not list the Clusters of this namespace; get that right, or have someone who has it make this edit", user.Username))
		}
	}
	return errs, nil
}
