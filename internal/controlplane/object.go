package controlplane

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// Kind is a kind of control plane that faultline can move: it has a rollout.after, and removes a Machine that is marked.
type Kind struct {
	schema.GroupVersionKind
	// AfterPath is where its spec has the time before which Machines are replaced.
	AfterPath []string
}

// The kinds that faultline can move.
var (
	Kubeadm = Kind{controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"), []string{"spec", "rollout", "after"}}
	K3s     = Kind{controlplanev1.GroupVersion.WithKind("KThreesControlPlane"), []string{"spec", "rolloutAfter"}}
)

// Object is what faultline reads of a control plane.
type Object struct {
	Kind Kind
	metav1.ObjectMeta
	// Observed says that the control plane's controller has seen its spec.
	Observed bool
	// RollingOut is the condition of that name. Cluster API writes conditions before the rest of the status,
	// so for a moment Observed can be true while UpToDate is still the count from before the edit.
	RollingOut         bool
	Replicas, UpToDate int32
	After              time.Time
	EtcdUnhealthy      bool
}

// FromKubeadm returns nil for nil.
func FromKubeadm(kcp *controlplanev1.KubeadmControlPlane) *Object {
	if kcp == nil {
		return nil
	}
	return &Object{
		Kind: Kubeadm, ObjectMeta: kcp.ObjectMeta, After: kcp.Spec.Rollout.After.Time,
		Observed: cluster.IsKubeadmObserved(kcp), RollingOut: conditions.IsTrue(kcp, cluster.ObservedCondition),
		Replicas: ptr.Deref(kcp.Spec.Replicas, 0), UpToDate: ptr.Deref(kcp.Status.UpToDateReplicas, 0),
		EtcdUnhealthy: conditions.IsFalse(kcp, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition),
	}
}

// FromK3s reads a KThreesControlPlane.
func FromK3s(u *unstructured.Unstructured) (*Object, error) {
	var k3s struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Replicas     int32       `json:"replicas"`
			RolloutAfter metav1.Time `json:"rolloutAfter"`
		} `json:"spec"`
		Status struct {
			ObservedGeneration int64              `json:"observedGeneration"`
			UpdatedReplicas    int32              `json:"updatedReplicas"`
			Conditions         []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &k3s); err != nil {
		return nil, err
	}
	return &Object{
		Kind: K3s, ObjectMeta: k3s.Metadata, Observed: k3s.Status.ObservedGeneration == k3s.Metadata.Generation, After: k3s.Spec.RolloutAfter.Time,
		Replicas: k3s.Spec.Replicas, UpToDate: k3s.Status.UpdatedReplicas,
		EtcdUnhealthy: meta.IsStatusConditionFalse(k3s.Status.Conditions, "EtcdClusterHealthyCondition"),
	}, nil
}

// AfterPatch is the merge patch that sets the rollout time, or removes it for the zero time.
func (k Kind) AfterPatch(after time.Time) map[string]any {
	patch := map[string]any{k.AfterPath[len(k.AfterPath)-1]: metav1.NewTime(after)}
	for _, field := range slices.Backward(k.AfterPath[:len(k.AfterPath)-1]) {
		patch = map[string]any{field: patch}
	}
	return patch
}
