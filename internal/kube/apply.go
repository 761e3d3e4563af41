package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/marks"
)

// ApplyConditions makes these the conditions of a Cluster that faultline owns. Server-side apply leaves Cluster API's own alone.
func ApplyConditions(ctx context.Context, c client.StatusClient, cluster *clusterv1.Cluster, conditions []metav1.Condition) error {
	status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&clusterv1.ClusterStatus{Conditions: conditions})
	if err != nil {
		return err
	}
	applied := applyTo(cluster, clusterv1.ClusterKind)
	applied.Object["status"] = status
	return c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner(marks.FieldManager), client.ForceOwnership)
}

// ApplyAnnotations makes these the annotations of a Machine that faultline owns. It leaves the Machine as the API server then has it.
func ApplyAnnotations(ctx context.Context, c client.Writer, m *clusterv1.Machine, annotations map[string]string) error {
	applied := applyTo(m, "Machine")
	applied.SetAnnotations(annotations)
	data, err := applied.MarshalJSON()
	if err != nil {
		return err
	}
	return c.Patch(ctx, m, client.RawPatch(types.ApplyPatchType, data), client.FieldOwner(marks.FieldManager), client.ForceOwnership)
}

// applyTo names an object for a server-side apply. With the UID, that cannot create one that has just been deleted.
func applyTo(o client.Object, kind string) *unstructured.Unstructured {
	applied := &unstructured.Unstructured{}
	applied.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind))
	applied.SetNamespace(o.GetNamespace())
	applied.SetName(o.GetName())
	applied.SetUID(o.GetUID())
	return applied
}
