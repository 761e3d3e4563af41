package cluster

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
)

// IsPaused reports whether the user has paused a Cluster, by its spec or by its annotation.
func IsPaused(object *clusterv1.Cluster) bool { return annotations.IsPaused(object, object) }

// IsSeen reports whether Cluster API has seen a stored Cluster. One that has no generation is a manifest, and waits for nothing.
func IsSeen(object *clusterv1.Cluster) bool {
	reconciled := conditions.Get(object, clusterv1.ClusterTopologyReconciledCondition)
	if reconciled == nil {
		return object.Generation == 0
	}
	return reconciled.ObservedGeneration == object.Generation
}

// ReconcileFailure returns the Cluster's condition if Cluster API fails to reconcile its topology, or else nil.
func ReconcileFailure(object *clusterv1.Cluster) *metav1.Condition {
	c := conditions.Get(object, clusterv1.ClusterTopologyReconciledCondition)
	if c == nil || c.Reason != clusterv1.ClusterTopologyReconciledFailedReason {
		return nil
	}
	return c
}

// Connected returns since when Cluster API has been able to find a Cluster's Nodes, or nil.
func Connected(object *clusterv1.Cluster) *time.Time {
	probe := meta.FindStatusCondition(object.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition)
	initialized := meta.IsStatusConditionTrue(object.Status.Conditions, clusterv1.ClusterControlPlaneInitializedCondition)
	if probe == nil || probe.Status != metav1.ConditionTrue || !initialized {
		return nil
	}
	return &probe.LastTransitionTime.Time
}

// LastWrite returns when a Cluster or its status last changed, or now if it does not say.
// faultline's own reports do not count, or else calling a wait stuck would start that wait again.
func LastWrite(object *clusterv1.Cluster, now time.Time) time.Time {
	var last time.Time
	for _, managed := range object.ManagedFields {
		isReport := managed.Manager == marks.FieldManager && managed.Subresource == "status" || managed.Manager == marks.Reporter
		if managed.Time != nil && !isReport {
			last = engine.Later(last, managed.Time.Time)
		}
	}
	return cmp.Or(last, now)
}

// LastApplied returns the manifest that client-side apply has recorded, or an empty one.
// Of one in v1beta1 it has the fields that v1beta2 shares.
func LastApplied(object *clusterv1.Cluster) *clusterv1.Cluster {
	manifest := &clusterv1.Cluster{}
	// The decoder passes over a field of another type, such as v1beta1's status.failureDomains, and reads the rest.
	_ = utiljson.Unmarshal([]byte(object.Annotations[corev1.LastAppliedConfigAnnotation]), manifest)
	return manifest
}

// entriesWithOwnVersion names the entries that do not follow the topology's version, as a newer Cluster API may allow.
// faultline's types lack that field, so only the managed fields show it.
func entriesWithOwnVersion(object *clusterv1.Cluster) sets.Set[string] {
	names := sets.New[string]()
	for _, managed := range object.ManagedFields {
		owned := &fieldpath.Set{}
		if managed.FieldsV1 == nil || owned.FromJSON(bytes.NewReader(managed.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		for _, e := range entries.Of(object) {
			if owned.Has(fieldpath.MakePathOrDie("spec", "topology", "workers", "machineDeployments", fieldpath.KeyByFields("name", e.Name), "version")) {
				names.Insert(e.Name)
			}
		}
	}
	return names
}

// ChosenClass returns the control-plane class that a Cluster itself names, or "".
func ChosenClass(object *clusterv1.Cluster) string {
	t := object.Spec.Topology
	return cmp.Or(placement.VariablesOf(t.ControlPlane.Variables.Overrides).Class(), placement.VariablesOf(t.Variables).Class())
}

// Differ reports whether two versions of a Cluster differ in anything that admission writes.
func Differ(a, b *clusterv1.Cluster) bool {
	// reflect's comparison is a shortcut for the usual case.
	sameTopology := reflect.DeepEqual(a.Spec.Topology, b.Spec.Topology) || equality.Semantic.DeepEqual(a.Spec.Topology, b.Spec.Topology)
	return !sameTopology || slices.ContainsFunc(derivedAnnotations, func(key string) bool { return a.Annotations[key] != b.Annotations[key] })
}

var derivedAnnotations = append(marks.Keys(func(m marks.Mark) bool { return m.Derived }), clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation)
