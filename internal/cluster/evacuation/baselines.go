package evacuation

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Baselines holds what each pool had before an evacuation, by the pool's name.
type Baselines map[string]pool.Baseline

// BaselinesOf reads a Cluster's. Those that cannot be read count as none, and the pools then go by what they have.
func BaselinesOf(cluster *clusterv1.Cluster) Baselines {
	var shares Baselines
	if text := cluster.Annotations[marks.Shares]; text == "" || json.Unmarshal([]byte(text), &shares) != nil {
		return nil
	}
	return shares
}

// Store writes them into a Cluster.
func (s Baselines) Store(cluster *clusterv1.Cluster) {
	if delete(cluster.Annotations, marks.Shares); len(s) > 0 {
		text, _ := json.Marshal(s) // it has only names and numbers
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Shares, string(text))
	}
}
