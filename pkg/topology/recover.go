package topology

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// unexpanded returns the stored pools that have no entry, as after a write while the webhook was away.
func (c *change) unexpanded() sets.Set[string] {
	pools := sets.New[string]()
	for _, p := range c.old.WorkerPools {
		pools.Insert(p.Name)
	}
	for _, e := range c.old.entries() {
		pools.Delete(poolOf(e))
	}
	return pools
}

// formerPools lists the pools that the Cluster had. If some write has passed unseen, the MachineDeployments know better.
func (c *change) formerPools() sets.Set[string] {
	pools, unexpanded := sets.New[string](), c.unexpanded()
	for _, p := range c.old.WorkerPools {
		pools.Insert(p.Name)
	}
	if len(unexpanded) == 0 {
		return pools
	}
	pools = pools.Difference(unexpanded)
	for _, md := range c.deployments {
		pools.Insert(md.Labels[api.PoolLabel])
	}
	return pools.Delete("")
}

// recoverEntries adds to previous what a write has dropped while the webhook was away, as far as the
// MachineDeployments tell. The hooks have kept Cluster API from deleting those.
func (c *change) recoverEntries(previous map[string]entry) {
	unexpanded := c.unexpanded()
	for name, md := range c.deployments {
		if _, stored := previous[name]; stored {
			continue
		}
		p := c.heir(entry{Name: name, Metadata: clusterv1.ObjectMeta{Labels: md.Labels}})
		if p == nil || !unexpanded.Has(p.Name) {
			continue
		}
		e := newEntry(p, md.Spec.Template.Spec.FailureDomain)
		e.Name = name
		if !metav1.HasAnnotation(md.ObjectMeta, clusterv1.AutoscalerMinSizeAnnotation) {
			e.Replicas = new(ptr.Deref(md.Spec.Replicas, 0))
		}
		for _, key := range []string{api.DomainFromAnnotation, clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation} {
			if value, has := md.Annotations[key]; has {
				annotate(&e.Metadata, key, value)
			}
		}
		previous[name] = e
	}
}
