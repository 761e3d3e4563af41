package admission

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// clusterAPIAccount is the core manager's service account. Installers choose its namespace.
const clusterAPIAccount = "capi-manager"

// restoreWiped puts back in cluster an evacuation or a pause that Cluster API is wiping.
// The topology controller removes what its cache shows as a Cluster's last annotation with "annotations: null" and
// no lock. That annotation may be gone already, so only the writer tells this from a user who removes it.
func restoreWiped(user string, cluster, old *clusterv1.Cluster) {
	if _, account, _ := serviceaccount.SplitUsername(user); account != clusterAPIAccount || old == nil {
		return
	}
	for _, key := range []string{api.EvacuateAnnotation, marks.Ended, marks.RolloutPaused} {
		if value, had := old.Annotations[key]; had && !metav1.HasAnnotation(cluster.ObjectMeta, key) {
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, key, value)
		}
	}
}
