package cluster

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
)

const (
	concurrency = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation
	deferral    = clusterv1.ClusterTopologyDeferUpgradeAnnotation
)

// UpgradeSlotsOf reads what faultline has changed in a stored Cluster.
func UpgradeSlotsOf(stored *clusterv1.Cluster) UpgradeSlots {
	var slots UpgradeSlots
	if own, marked := stored.Annotations[marks.OwnConcurrency]; marked && isRaised(stored) {
		slots.Extra = max(0, concurrencyNumber(stored.Annotations[concurrency])-concurrencyNumber(own))
	}
	for _, e := range entries.Of(stored) {
		if e.Metadata.Annotations[deferral] == marks.Ours {
			slots.Deferred = append(slots.Deferred, e.Name)
		}
	}
	return slots
}

// UsersConcurrency returns the user's upgrade-concurrency, for a Cluster that is written over a stored one.
func UsersConcurrency(cluster, stored *clusterv1.Cluster) int {
	return concurrencyNumber(usersConcurrency(cluster, stored))
}

func usersConcurrency(cluster, stored *clusterv1.Cluster) string {
	for _, marked := range []*clusterv1.Cluster{stored, cluster} { // the second may be a copy from a time when the value was raised
		if remembered, has := marked.Annotations[marks.OwnConcurrency]; has && isRaised(cluster) {
			return remembered
		}
	}
	return cluster.Annotations[concurrency]
}

// isRaised tells faultline's value by its leading zero from one that the user has set since, even the same number.
func isRaised(cluster *clusterv1.Cluster) bool {
	return strings.HasPrefix(cluster.Annotations[concurrency], "0")
}

// StoreUpgradeSlots writes slots into a Cluster. With none it puts back all that the user had.
func StoreUpgradeSlots(cluster, stored *clusterv1.Cluster, slots UpgradeSlots) {
	switch value := usersConcurrency(cluster, stored); {
	case slots.Extra > 0 && concurrencyNumber(value) > 0: // any other value stays, for Cluster API to refuse
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.OwnConcurrency, value)
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, concurrency, "0"+strconv.Itoa(concurrencyNumber(value)+slots.Extra))
	case value == "":
		delete(cluster.Annotations, marks.OwnConcurrency)
		delete(cluster.Annotations, concurrency)
	default:
		delete(cluster.Annotations, marks.OwnConcurrency)
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, concurrency, value)
	}
	for i := range entries.Of(cluster) {
		e := &entries.Of(cluster)[i]
		switch value, has := e.Metadata.Annotations[deferral]; {
		case has && value != marks.Ours:
		case slices.Contains(slots.Deferred, e.Name):
			entries.Annotate(e, deferral, marks.Ours)
		case has:
			entries.Unannotate(e, deferral)
		}
	}
}

func concurrencyNumber(value string) int {
	if value == "" {
		return 1
	}
	n, _ := strconv.ParseInt(value, 10, 32)
	return int(n)
}

// UpgradeSlots is how faultline changes the number of MachineDeployments that Cluster API upgrades at a time, each in one slot.
// The zero value changes nothing.
type UpgradeSlots struct {
	// Extra is added to the user's upgrade-concurrency.
	Extra int
	// Deferred names the entries without a gate, which are kept from taking the extra slots.
	Deferred []string
}
