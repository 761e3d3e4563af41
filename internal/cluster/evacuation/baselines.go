package evacuation

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Baselines holds what each pool had before an evacuation, by the pool's name.
type Baselines map[string]pool.Baseline

// BaselinesOf reads a Cluster's. Those that cannot be read count as none, and the pools then go by what they have.
func BaselinesOf(cluster *clusterv1.Cluster) Baselines {
	baselines, _ := marks.ReadJSON[Baselines](cluster.Annotations, marks.Shares)
	return baselines
}

// Store writes them into a Cluster.
func (b Baselines) Store(cluster *clusterv1.Cluster) {
	delete(cluster.Annotations, marks.Shares)
	if len(b) > 0 {
		marks.Set(cluster, marks.Shares, marks.JSON(b))
	}
}
