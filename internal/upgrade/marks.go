package upgrade

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/marks"
)

const (
	concurrency = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation
	deferral    = clusterv1.ClusterTopologyDeferUpgradeAnnotation
)

// Stored reads what faultline has changed in a stored Cluster.
func Stored(stored *clusterv1.Cluster) Turns {
	var turns Turns
	if own, marked := stored.Annotations[marks.OwnConcurrency]; marked && isRaised(stored) {
		turns.Extra = max(0, number(stored.Annotations[concurrency])-number(own))
	}
	for _, e := range entries.Of(stored) {
		if e.Metadata.Annotations[deferral] == marks.Ours {
			turns.Deferred = append(turns.Deferred, e.Name)
		}
	}
	return turns
}

// Own returns the user's upgrade-concurrency, for a Cluster that is written over a stored one.
func Own(cluster, stored *clusterv1.Cluster) int { return number(own(cluster, stored)) }

func own(cluster, stored *clusterv1.Cluster) string {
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

// Store writes turns into a Cluster. With none it puts back all that the user had.
func Store(cluster, stored *clusterv1.Cluster, turns Turns) {
	switch value := own(cluster, stored); {
	case turns.Extra > 0 && number(value) > 0: // any other value stays, for Cluster API to refuse
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.OwnConcurrency, value)
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, concurrency, "0"+strconv.Itoa(number(value)+turns.Extra))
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
		case slices.Contains(turns.Deferred, e.Name):
			entries.Annotate(e, deferral, marks.Ours)
		case has:
			entries.Unannotate(e, deferral)
		}
	}
}

func number(value string) int {
	if value == "" {
		return 1
	}
	n, _ := strconv.ParseInt(value, 10, 32)
	return int(n)
}
