package review

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/classes"
)

// Class applies the rules to a write of a ClusterClass. old is nil for a new one, and class for a deletion.
func Class(ctx context.Context, r kube.Reader, class, old *clusterv1.ClusterClass) (field.ErrorList, error) {
	switch {
	case class == nil && old == nil:
		return nil, nil
	case class == nil:
		return checkDeletion(ctx, r, old)
	case old == nil:
		return classes.Check(class), nil
	}
	inUse, err := checkWithdrawn(ctx, r, class, old)
	return append(refusal.Added(classes.Check(class), classes.Check(old)), inUse...), err
}

// checkDeletion does for a base's derived classes what Cluster API does for the base alone.
func checkDeletion(ctx context.Context, r kube.Reader, base *clusterv1.ClusterClass) (field.ErrorList, error) {
	derived, err := r.DerivedNames(ctx, base)
	if err != nil {
		return nil, err
	}
	clusters, err := r.Users(ctx, base.Namespace, derived...)
	if len(clusters) == 0 {
		return nil, err
	}
	users := make([]string, len(clusters))
	for i := range clusters {
		users[i] = client.ObjectKeyFromObject(&clusters[i]).String()
	}
	return field.ErrorList{classes.RefuseDeletion(base, users)}, err
}

func checkWithdrawn(ctx context.Context, r kube.Reader, class, old *clusterv1.ClusterClass) (field.ErrorList, error) {
	withdrawn := classes.Withdrawn(old, class)
	if len(withdrawn) == 0 {
		return nil, nil
	}
	derived, err := r.DerivedNames(ctx, old)
	if err != nil {
		return nil, err
	}
	clusters, err := r.Users(ctx, old.Namespace, append(derived, old.Name)...)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for _, cluster := range clusters {
		for _, name := range prepare.ClassesNamed(&cluster, old) {
			users[name] = append(users[name], client.ObjectKeyFromObject(&cluster).String())
		}
	}
	var errs field.ErrorList
	for _, name := range withdrawn {
		if len(users[name]) > 0 {
			errs = append(errs, classes.RefuseWithdrawal(old, name, users[name]))
		}
	}
	return errs, nil
}
