package controllers

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=patch

// labelMachines gives each Machine the storage group of the domain that it is in. A label on a
// MachineDeployment would not do: when its domain changes, its old Machines get the new labels at once.
func (r clusterReconciler) labelMachines(ctx context.Context, t *topology.Topology, live inventory.Inventory) error {
	var err error
	for i := range live.Machines {
		m := &live.Machines[i]
		group := t.Layout.StorageGroup(m.Spec.FailureDomain)
		if group == "" || group == m.Labels[api.StorageGroupLabel] || m.Labels[clusterv1.MachinePoolNameLabel] != "" {
			continue
		}
		labelled := m.DeepCopy()
		metav1.SetMetaDataLabel(&labelled.ObjectMeta, api.StorageGroupLabel, group)
		err = errors.Join(err, client.IgnoreNotFound(r.writer.Patch(ctx, labelled, client.MergeFrom(m))))
	}
	return err
}
