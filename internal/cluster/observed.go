package cluster

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ObservedCondition is the condition that the controllers of a MachineDeployment and of a KubeadmControlPlane write at the
// end of each reconcile, whether or not that failed.
const ObservedCondition = clusterv1.RollingOutCondition

// observedGeneration returns the last generation that an object's controller has reconciled.
//
// status.observedGeneration alone does not tell. A reconcile that fails writes the conditions and leaves that field as it is. If the retry
// changes nothing else, Cluster API's patch helper writes nothing, so the field stays behind until the object next changes.
func observedGeneration(inStatus int64, all []metav1.Condition) int64 {
	if c := meta.FindStatusCondition(all, ObservedCondition); c != nil {
		return max(inStatus, c.ObservedGeneration)
	}
	return inStatus
}
