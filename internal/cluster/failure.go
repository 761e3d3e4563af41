package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// ReconcileFailure returns the Cluster's condition if Cluster API fails to reconcile its topology.
func ReconcileFailure(cluster *clusterv1.Cluster) *metav1.Condition {
	c := conditions.Get(cluster, clusterv1.ClusterTopologyReconciledCondition)
	if c == nil || c.Reason != clusterv1.ClusterTopologyReconciledFailedReason {
		return nil
	}
	return c
}
