package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// EntryOf returns the name of the topology's entry that a Machine or MachineDeployment comes from, or "".
func EntryOf(o metav1.Object) string {
	return o.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
}

// IsControlPlane reports whether a Machine is the control plane's.
func IsControlPlane(m *clusterv1.Machine) bool { return util.IsControlPlaneMachine(m) }

// IsAvailable reports whether a Machine is available and is not being deleted.
func IsAvailable(m *clusterv1.Machine) bool {
	return m.DeletionTimestamp.IsZero() && conditions.IsTrue(m, clusterv1.MachineAvailableCondition)
}

// CountAvailable counts the Machines that are available.
func CountAvailable(machines []*clusterv1.Machine) (n int32) {
	for _, m := range machines {
		if IsAvailable(m) {
			n++
		}
	}
	return n
}

// IsOutdated reports whether a rollout is to replace a Machine. Its UpToDate condition is also false during an in-place
// update, and for good where the kubelet reports a version such as v1.34.0-eks-1.
func IsOutdated(m *clusterv1.Machine) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineUpToDateCondition)
	return c != nil && c.Status == metav1.ConditionFalse && c.Reason == clusterv1.MachineNotUpToDateReason
}

// IsMarked reports whether a Machine has the annotation delete-machine, whoever has set it.
func IsMarked(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
}

// UnavailableSince returns when a Machine that is not available became so.
func UnavailableSince(m *clusterv1.Machine) time.Time {
	if c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineAvailableCondition); c != nil && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.Time
	}
	return m.CreationTimestamp.Time
}
