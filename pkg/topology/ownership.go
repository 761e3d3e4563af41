package topology

import (
	"bytes"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-faultline/faultline/pkg/api"
)

// Server-side apply merges a manifest into the stored entry, marks and all, so a user who writes by
// hand what faultline had written changes no value. Only the managed fields show it: what a webhook
// writes belongs to no manager.

// claim is the part of the MachineDeployment entries that one applied manifest holds.
type claim struct{ entries *fieldpath.Set }

func claimsOn(cluster *clusterv1.Cluster) []claim {
	var claims []claim
	for _, managed := range cluster.ManagedFields {
		if managed.Operation != metav1.ManagedFieldsOperationApply || managed.FieldsV1 == nil {
			continue
		}
		set := &fieldpath.Set{}
		if set.FromJSON(bytes.NewReader(managed.FieldsV1.GetRawBytes())) != nil {
			continue // the API server ignores such an entry too
		}
		for _, step := range fieldpath.MakePathOrDie("spec", "topology", "workers", "machineDeployments") {
			set = set.WithPrefix(step)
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
	claims, lastApplied := claimsOn(c.Cluster), sync.OnceValue(c.lastApplied)
	for i := range c.entries() {
		e := &c.entries()[i]
		pool := poolOf(*e)
		orphan := pool != "" && c.Pool(pool) == nil
		release := orphan && poolOf(lastApplied()[e.Name]) != ""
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

// lastApplied returns the entries of the manifest that client-side apply has recorded.
func (c *change) lastApplied() map[string]entry {
	var manifest clusterv1.Cluster
	if utiljson.Unmarshal([]byte(c.Cluster.Annotations[corev1.LastAppliedConfigAnnotation]), &manifest) != nil {
		return nil
	}
	return byName(manifest.Spec.Topology.Workers.MachineDeployments)
}
