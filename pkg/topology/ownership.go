package topology

import (
	"bytes"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
// the mark too is a copy of the stored object, as in a restore.
func releaseClaimed(cluster *clusterv1.Cluster) {
	for _, c := range claimsOn(cluster) {
		for _, e := range cluster.Spec.Topology.Workers.MachineDeployments {
			if c.has(e.Name, "failureDomain") && !c.has(e.Name, "metadata", "annotations", api.DomainFromAnnotation) {
				delete(e.Metadata.Annotations, api.DomainFromAnnotation)
			}
		}
	}
}
