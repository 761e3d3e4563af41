package evacuation

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ManagedByFlux reports whether Flux's kustomize-controller applies a Cluster. It then takes over what kubectl has
// written, and removes what its manifest lacks.
func ManagedByFlux(cluster *clusterv1.Cluster) bool {
	return metav1.HasLabel(cluster.ObjectMeta, "kustomize.toolkit.fluxcd.io/name") ||
		slices.ContainsFunc(cluster.ManagedFields, func(m metav1.ManagedFieldsEntry) bool { return m.Manager == "kustomize-controller" })
}
