package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ApplyConditions makes these the conditions of a Cluster that faultline owns. Server-side apply leaves Cluster API's own alone.
func ApplyConditions(ctx context.Context, c client.StatusClient, cluster *clusterv1.Cluster, conditions []metav1.Condition) error {
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&clusterv1.ClusterStatus{Conditions: conditions})
	if err != nil {
		return err
	}
	o := bare(cluster)
	o.Object["status"] = status
	return c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(FieldOwner), client.ForceOwnership)
}

// bare names a Cluster for an apply. With the UID, that cannot create one that has just been deleted.
func bare(cluster *clusterv1.Cluster) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind))
	o.SetNamespace(cluster.Namespace)
	o.SetName(cluster.Name)
	o.SetUID(cluster.UID)
	return o
}
