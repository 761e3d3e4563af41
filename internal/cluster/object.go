package cluster

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/placement"
)

// ChosenClass returns the control-plane class that a Cluster itself names, or "".
func ChosenClass(cluster *clusterv1.Cluster) string {
	t := cluster.Spec.Topology
	return cmp.Or(placement.VariablesOf(t.ControlPlane.Variables.Overrides).Class(), placement.VariablesOf(t.Variables).Class())
}

// IsSeen reports whether Cluster API has seen a stored Cluster. One that has no generation is a manifest, and waits for nothing.
func IsSeen(cluster *clusterv1.Cluster) bool {
	seen := conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition)
	if seen == nil {
		return cluster.Generation == 0
	}
	return seen.ObservedGeneration == cluster.Generation
}

// LastWrite returns when a Cluster or its status last changed. The cache does not hold that, so there it is now.
func LastWrite(cluster *clusterv1.Cluster, now time.Time) time.Time {
	var last time.Time
	for _, managed := range cluster.ManagedFields {
		if managed.Time != nil && managed.Time.After(last) {
			last = managed.Time.Time
		}
	}
	if last.IsZero() {
		return now
	}
	return last
}

// LastApplied returns the manifest that client-side apply has recorded, or an empty one.
// Of one in v1beta1 it has the fields that v1beta2 shares.
func LastApplied(cluster *clusterv1.Cluster) *clusterv1.Cluster {
	manifest := &clusterv1.Cluster{}
	// The decoder passes over a field of another type, such as v1beta1's status.failureDomains, and reads the rest.
	_ = utiljson.Unmarshal([]byte(cluster.Annotations[corev1.LastAppliedConfigAnnotation]), manifest)
	return manifest
}
