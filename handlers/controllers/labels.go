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
func (r clusterReconciler) labelMachines(ctx context.Context, t *cluster.State, live cluster.Inventory) error {
	var err error
	for i := range live.Machines {
		m := &live.Machines[i]
		wanted := labels.Set{api.StorageGroupLabel: t.Layout.StorageGroup(m.Spec.FailureDomain)}
		if t.Layout.LabelNodes {
			wanted[api.DomainLabel] = placement.DomainLabelValue(m.Spec.FailureDomain)
		}
		maps.DeleteFunc(wanted, func(key, value string) bool { return value == "" || value == m.Labels[key] })
		if len(wanted) == 0 || m.Labels[clusterv1.MachinePoolNameLabel] != "" {
			continue
		}
		labelled := m.DeepCopy()
		labelled.Labels = labels.Merge(m.Labels, wanted)
		err = errors.Join(err, client.IgnoreNotFound(r.writer.Patch(ctx, labelled, client.MergeFrom(m))))
	}
	return err
}
