package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/topology"
)

func (w Webhooks) validateClusterClass(ctx context.Context, req admission.Request) (answer, error) {
	class, old, err := decode[clusterv1.ClusterClass](req)
	if err != nil || class == nil {
		return answer{}, err
	}
	errs := classes.Check(class)
	if old == nil {
		return answer{refusals: errs}, nil
	}
	inUse, err := w.checkRemovedClasses(ctx, class, old)
	return answer{refusals: append(refusal.Added(errs, classes.Check(old)), inUse...)}, err
}

func (w Webhooks) checkRemovedClasses(ctx context.Context, class, old *clusterv1.ClusterClass) (field.ErrorList, error) {
	removed := classes.Removed(old, class)
	if len(removed) == 0 {
		return nil, nil
	}
	clusters, err := w.Live.Users(ctx, old.Namespace, old.Name)
	if err != nil {
		return nil, err
	}
	users := map[string][]string{}
	for i := range clusters {
		for _, name := range topology.ClassesNamed(&clusters[i], old) {
			users[name] = append(users[name], client.ObjectKeyFromObject(&clusters[i]).String())
		}
	}
	var errs field.ErrorList
	for _, name := range removed {
		if len(users[name]) > 0 {
			errs = append(errs, classes.RefuseRemoval(old, name, users[name]))
		}
	}
	return errs, nil
}
