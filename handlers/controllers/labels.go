package controllers

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch

// labelMachines gives each Machine the storage group and the name of the domain that it is in. A label on a
// MachineDeployment would not do: when its domain changes, its old Machines get the new labels at once.
func (r clusterReconciler) labelMachines(ctx context.Context, s *cluster.State) (err error) {
	for i := range s.Live.Machines {
		m := &s.Live.Machines[i]
		missing := labels.Set{api.StorageGroupLabel: s.Layout.StorageGroup(m.Spec.FailureDomain)}
		if s.Layout.LabelNodes {
			missing[api.DomainLabel] = placement.DomainLabelValue(m.Spec.FailureDomain)
		}
		maps.DeleteFunc(missing, func(key, value string) bool { return value == "" || value == m.Labels[key] })
		if len(missing) == 0 || m.Labels[clusterv1.MachinePoolNameLabel] != "" {
			continue
		}
		labelled := m.DeepCopy()
		labelled.Labels = labels.Merge(m.Labels, missing)
		w := write{action: "Label", reason: "LacksItsDomainsLabels", object: m}
		err = errors.Join(err, client.IgnoreNotFound(w.done(ctx, r.writer.Patch(ctx, labelled, client.MergeFrom(m)))))
	}
	return err
}
