package entries

import (
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/labels/format"
)

// ToRemediate returns an outdated Machine that is to be replaced now, with its MachineSet, or nil. Cluster API
// leaves such a Machine to the rollout, which a gate may hold for days.
//
// It is one that the health check has chosen within its own limits, or one that has never had a Node and is
// overdue. The second is not for a paused MachineDeployment, which would make it again from the same template.
func (l Live) ToRemediate(name string, sets *Sets, now time.Time) (*clusterv1.Machine, *clusterv1.MachineSet) {
	md, all := l.Deployments[name], collections.FromMachines(l.Machines[name]...)
	if limit := md.Spec.Remediation.MaxInFlight; limit != nil {
		most, err := intstr.GetScaledValueFromIntOrPercent(limit, int(ptr.Deref(md.Spec.Replicas, 0)), true)
		if err != nil || all.Filter(collections.HasDeletionTimestamp, isUnhealthy).Len() >= most {
			return nil, nil
		}
	}
	for _, m := range l.Machines[name] {
		failed := collections.IsUnhealthyAndOwnerRemediated(m) || IsOnDelete(md) && !m.Status.NodeRef.IsDefined() && l.Patience.Overdue(m, now)
		if !failed || !m.DeletionTimestamp.IsZero() || !conditions.IsFalse(m, clusterv1.MachineUpToDateCondition) {
			continue
		}
		for i, set := range sets.All {
			ofSet := func(m *clusterv1.Machine) bool {
				return format.MustEqualValue(set.Name, m.Labels[clusterv1.MachineSetNameLabel])
			}
			// A MachineSet that has more Machines than it asks for is still deleting the last one.
			if ofSet(m) && all.Filter(ofSet, collections.ActiveMachines).Len() == int(ptr.Deref(set.Spec.Replicas, 0)) {
				return m, &sets.All[i]
			}
		}
	}
	return nil, nil
}

func isUnhealthy(m *clusterv1.Machine) bool {
	return conditions.IsFalse(m, clusterv1.MachineHealthCheckSucceededCondition)
}
