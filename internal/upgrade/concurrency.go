// Package upgrade keeps Cluster API's turn-taking in a Kubernetes upgrade from hanging. Cluster API upgrades
// as many MachineDeployments at a time as the Cluster's upgrade-concurrency says, and one that waits for
// its turn makes no Machine.
package upgrade

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// OwnAnnotation is on a Cluster while faultline has raised its upgrade-concurrency. It holds the user's
// own value, and is empty if there was none.
const OwnAnnotation = api.Prefix + "own-upgrade-concurrency"

const concurrency = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation

// Extra returns by how much a stored Cluster's upgrade-concurrency has been raised.
func Extra(stored *clusterv1.Cluster) int {
	own, raised := stored.Annotations[OwnAnnotation]
	if !raised {
		return 0
	}
	return max(0, turns(stored.Annotations[concurrency])-turns(own))
}

// Raise sets a Cluster's upgrade-concurrency to the user's own value plus extra. With no extra it puts
// the user's value back. A value that the write itself changes is the user's new one.
func Raise(cluster, stored *clusterv1.Cluster, extra int) {
	own := cluster.Annotations[concurrency]
	if !metav1.HasAnnotation(stored.ObjectMeta, OwnAnnotation) {
		stored = cluster // it may be a copy from a time when the value was raised
	}
	if remembered, raised := stored.Annotations[OwnAnnotation]; raised && own == stored.Annotations[concurrency] {
		if own = remembered; own == "" {
			delete(cluster.Annotations, concurrency)
		} else {
			metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, concurrency, own)
		}
	}
	delete(cluster.Annotations, OwnAnnotation)
	// A value that is no positive number stays, for Cluster API to refuse.
	if extra > 0 && turns(own) > 0 {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, OwnAnnotation, own)
		// The leading zero makes a user who sets the same number change the annotation, and so be noticed.
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, concurrency, "0"+strconv.Itoa(turns(own)+extra))
	}
}

func turns(value string) int {
	if value == "" {
		return 1
	}
	n, _ := strconv.ParseInt(value, 10, 32)
	return int(n)
}
