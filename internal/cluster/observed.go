package cluster

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ObservedCondition is the one that both controllers write at the end of a reconcile, whether or not it failed.
const ObservedCondition = clusterv1.RollingOutCondition

// IsDeploymentObserved reports whether a MachineDeployment's controller has reconciled its present spec.
func IsDeploymentObserved(md *clusterv1.MachineDeployment) bool {
	return md.Generation == observedGeneration(md.Status.ObservedGeneration, md.Status.Conditions)
}

// IsKubeadmObserved reports whether a KubeadmControlPlane's controller has reconciled its present spec.
func IsKubeadmObserved(kcp *controlplanev1.KubeadmControlPlane) bool {
	return kcp.Generation == observedGeneration(kcp.Status.ObservedGeneration, kcp.Status.Conditions)
}

func observedGeneration(generation int64, conditions []metav1.Condition) int64 {
	if c := meta.FindStatusCondition(conditions, ObservedCondition); c != nil {
		return max(generation, c.ObservedGeneration)
	}
	return generation
}
