package topology

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Prepare changes a Cluster that is about to be written into what faultline needs stored.
// Preparing it again changes nothing.
func Prepare(cluster *clusterv1.Cluster, clusterClass *clusterv1.ClusterClass) (*Topology, field.ErrorList) {
	releaseClaimed(cluster)
	t, errs := Read(cluster, clusterClass)
	if t == nil {
		return nil, errs
	}
	t.markDomains()
	t.readWorkers()
	return t, nil
}
