package admission

import (
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// restoreEvacuation returns the patch that puts back an evacuation which Cluster API is wiping by accident, if it is.
// Its topology controller removes what it takes for a Cluster's last annotation with "annotations: null" and no lock,
// which also removes one written since it read the Cluster.
func restoreEvacuation(cluster, old *clusterv1.Cluster) []jsonpatch.Operation {
	if cluster == nil || old == nil || len(cluster.Annotations) > 0 {
		return nil
	}
	domains, evacuated := old.Annotations[api.EvacuateAnnotation]
	tracked := metav1.HasAnnotation(old.ObjectMeta, runtimev1.PendingHooksAnnotation) || metav1.HasAnnotation(old.ObjectMeta, clusterv1.ClusterTopologyUpgradeStepAnnotation)
	if !evacuated || !tracked || !equality.Semantic.DeepEqual(cluster.Spec.Topology, old.Spec.Topology) {
		return nil
	}
	return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/metadata/annotations", map[string]string{api.EvacuateAnnotation: domains})}
}
