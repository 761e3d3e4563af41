package health

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Reason is why a Machine is held. It is the value of marks.Held.
type Reason string

const (
	// NotHeld is left to the health checks.
	NotHeld Reason = ""
	// ForDomain is in a domain that is silent, recovering or kept.
	ForDomain Reason = "Domain"
	// ForLimit is in a pool that has too many unhealthy Machines, or too many remediations under way.
	ForLimit Reason = "Limit"
)

// ReasonOf reads a Machine's mark.
func ReasonOf(m *clusterv1.Machine) Reason { return Reason(m.Annotations[marks.Held]) }

// Conditions are those that this package reads of a Machine that is not available.
var Conditions = []string{clusterv1.MachineNodeReadyCondition, clusterv1.MachineInfrastructureReadyCondition}

func hasReason(m *clusterv1.Machine, condition, reason string) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, condition)
	return c != nil && c.Reason == reason
}

// IsSilent reports whether a Machine's kubelet has stopped answering. Its Node's state is unknown for other reasons too, as when
// Cluster API cannot reach the workload cluster.
func IsSilent(m *clusterv1.Machine) bool {
	return m.Status.NodeRef.IsDefined() && hasReason(m, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeReadyUnknownReason)
}

// isGone reports whether a Machine is known never to come back. A cloud controller manager deletes the Node of an instance that has been terminated.
func isGone(m *clusterv1.Machine) bool {
	return !m.DeletionTimestamp.IsZero() || hasReason(m, clusterv1.MachineNodeReadyCondition, clusterv1.MachineNodeDeletedReason) ||
		hasReason(m, clusterv1.MachineInfrastructureReadyCondition, clusterv1.MachineInfrastructureDeletedReason)
}

// mayHoldData reports whether a Machine has had a Node, and may still exist. After a restore only its mark tells of the Node.
func mayHoldData(m *clusterv1.Machine) bool {
	return (m.Status.NodeRef.IsDefined() || ReasonOf(m) == ForDomain) && !isGone(m)
}

// isNotReady reports whether a Machine has a Node that is not ready.
func isNotReady(m *clusterv1.Machine) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	return m.Status.NodeRef.IsDefined() && !cluster.IsAvailable(m) && c != nil && c.Status != metav1.ConditionTrue
}

// changedAt is when one of a Machine's conditions, which it must have, last changed its status.
func changedAt(m *clusterv1.Machine, condition string) time.Time {
	return meta.FindStatusCondition(m.Status.Conditions, condition).LastTransitionTime.Time
}
