package cluster

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/marks"
)

// HealthConditions are those that ForHealth reads of a Machine that is not available.
var HealthConditions = []string{clusterv1.MachineNodeReadyCondition, clusterv1.MachineInfrastructureReadyCondition}

// ForHealth reads all the Machines for the health engine.
func (inv Inventory) ForHealth() []health.Machine {
	machines := make([]health.Machine, len(inv.Machines))
	for i := range inv.Machines {
		machines[i] = ForHealth(&inv.Machines[i])
	}
	return machines
}

// ForHealth reads one Machine for the health engine.
func ForHealth(m *clusterv1.Machine) health.Machine {
	read := health.Machine{
		Name: m.Name, Domain: m.Spec.FailureDomain, ControlPlane: IsControlPlane(m), Held: health.Reason(m.Annotations[marks.Held]),
		Deleting: !m.DeletionTimestamp.IsZero(), HasNode: m.Status.NodeRef.IsDefined(), Available: IsAvailable(m),
	}
	if read.Available {
		read.Since = changedAt(m, clusterv1.MachineAvailableCondition)
		return read
	}
	read.Since = UnavailableSince(m)
	// A cloud controller manager deletes the Node of an instance that has been terminated.
	read.Terminated = hasReason(m, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeDeletedReason) ||
		hasReason(m, clusterv1.MachineInfrastructureReadyCondition, clusterv1.MachineInfrastructureDeletedReason)
	if ready := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineNodeReadyCondition); ready != nil && read.HasNode {
		read.NodeNotReady = ready.Status != metav1.ConditionTrue
		read.Silent, read.SilentSince = IsSilent(m), ready.LastTransitionTime.Time
	}
	return read
}

// IsSilent reports whether a Machine's kubelet has stopped answering. Its Node's state is unknown for other reasons too, as when
// Cluster API cannot reach the workload cluster.
func IsSilent(m *clusterv1.Machine) bool {
	return m.Status.NodeRef.IsDefined() && hasReason(m, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyUnknownReason)
}
