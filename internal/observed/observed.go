// Package observed says whether Cluster API has seen the spec of a MachineDeployment or a KubeadmControlPlane.
//
// status.observedGeneration alone does not tell. A reconcile that fails writes the conditions and leaves that field as it is. If the retry
// changes nothing else, Cluster API's patch helper writes nothing, so the field stays behind until the object next changes.
package observed

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Condition is the one that both controllers write at the end of a reconcile, whether or not it failed.
const Condition = clusterv1.RollingOutCondition

// Deployment reports whether a MachineDeployment's controller has reconciled its present spec.
func Deployment(md *clusterv1.MachineDeployment) bool {
	return md.Generation == latest(md.Status.ObservedGeneration, md.Status.Conditions)
}

// ControlPlane reports whether a KubeadmControlPlane's controller has reconciled its present spec.
func ControlPlane(kcp *controlplanev1.KubeadmControlPlane) bool {
	return kcp.Generation == latest(kcp.Status.ObservedGeneration, kcp.Status.Conditions)
}

func latest(generation int64, conditions []metav1.Condition) int64 {
	if c := meta.FindStatusCondition(conditions, Condition); c != nil {
		return max(generation, c.ObservedGeneration)
	}
	return generation
}
