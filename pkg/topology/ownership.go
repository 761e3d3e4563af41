package topology

import (
	"bytes"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Server-side apply merges a manifest into the stored entry, marks and all, so a user who writes by
// hand what faultline had written changes no value. Only the managed fields show it: what a webhook
// writes belongs to no manager.

// claim is the part of a list of named items that one applied manifest holds.
type claim struct{ entries *fieldpath.Set }

// claimsOn reads the claims on the list at a path under spec.topology.
func claimsOn(cluster *clusterv1.Cluster, list ...string) []claim {
	var claims []claim
	for _, managed := range cluster.ManagedFields {
		if managed.Operation != metav1.ManagedFieldsOperationApply || managed.FieldsV1 == nil {
			continue
		}
		set := &fieldpath.Set{}
		if set.FromJSON(bytes.NewReader(managed.FieldsV1.GetRawBytes())) != nil {
			continue // the API server ignores such an entry too
		}
		for _, step := range append([]string{"spec", "topology"}, list...) {
			set = set.WithPrefix(fieldpath.FieldNameElement(step))
		}
		claims = append(claims, claim{set})
	}
	return claims
}

// has reports whether the manifest holds a field of the named entry.
func (c claim) has(name string, path ...string) bool {
	steps := fieldpath.Path{{Key: fieldpath.KeyByFields("name", name)}}
	for _, step := range path {
		steps = append(steps, fieldpath.FieldNameElement(step))
	}
	return c.entries.Has(steps)
}

// releaseClaimed takes faultline's marks off what a manifest has taken over. A manifest that holds
// the mark too is a copy of the stored object, as in a restore, unless the mark's pool is gone.
func (c *change) releaseClaimed() {
	claims := claimsOn(c.Cluster, "workers", "machineDeployments")
	applied := sync.OnceValue(func() map[string]entry { return byName(lastApplied(c.Cluster).Workers.MachineDeployments) })
	for i := range c.entries() {
		e := &c.entries()[i]
		pool := poolOf(*e)
		orphan := pool != "" && c.Pool(pool) == nil
		release := orphan && poolOf(applied()[e.Name]) != ""
		for _, claim := range claims {
			if !claim.has(e.Name) {
				continue
			}
			if claim.has(e.Name, "failureDomain") && !claim.has(e.Name, "metadata", "annotations", api.DomainFromAnnotation) {
				delete(e.Metadata.Annotations, api.DomainFromAnnotation)
			}
			release = release || orphan || !claim.has(e.Name, "metadata", "labels", api.PoolLabel)
		}
		if pool == "" || !release {
			continue
		}
		unlabel(&e.Metadata, api.PoolLabel)
		// The manifest cannot remove bounds that it never held, and Cluster API refuses them beside replicas.
		if e.Replicas != nil {
			delete(e.Metadata.Annotations, clusterv1.AutoscalerMinSizeAnnotation)
			delete(e.Metadata.Annotations, clusterv1.AutoscalerMaxSizeAnnotation)
		}
		if orphan {
			c.warn("the entry %s is in an applied manifest, so it stays as a hand-written one", e.Name)
		}
	}
}

// manifestSetsClass reports whether controlPlaneClass is in an applied manifest, and not only left over.
func manifestSetsClass(cluster *clusterv1.Cluster) bool {
	return placement.VariablesOf(lastApplied(cluster).Variables).ControlPlaneClass != nil ||
		slices.ContainsFunc(claimsOn(cluster, "variables"), func(c claim) bool { return c.has(api.ControlPlaneClassVariable) })
}

// lastApplied returns the topology of the manifest that client-side apply has recorded.
func lastApplied(cluster *clusterv1.Cluster) clusterv1.Topology {
	var manifest clusterv1.Cluster
	if utiljson.Unmarshal([]byte(cluster.Annotations[corev1.LastAppliedConfigAnnotation]), &manifest) != nil {
		return clusterv1.Topology{}
	}
	return manifest.Spec.Topology
}
