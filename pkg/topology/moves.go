package topology

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Move is a pool that keeps its old machines until its new ones are available.
type Move struct {
	Pool string
	// Targets are the machines that must be available, by domain.
	Targets map[string]int32
	// Leaving names the entries that then go.
	Leaving []string
}

func isLeaving(e entry) bool {
	return placement.Worker{Labels: e.Metadata.Labels, Annotations: e.Metadata.Annotations}.Leaving()
}

// heir returns the pool that has to make up for an entry before it may go, or nil.
func (c *change) heir(e entry) *api.WorkerPool {
	if p := c.Pool(poolOf(e)); p != nil {
		return p
	}
	source := cmp.Or(poolOf(e), e.Name)
	if i := slices.IndexFunc(c.WorkerPools, func(p api.WorkerPool) bool { return p.Replaces == source }); i >= 0 {
		return &c.WorkerPools[i]
	}
	return nil
}

// leaving returns, by their heir, the previous entries that are no longer wanted and are worth keeping for now.
func (c *change) leaving(previous, wanted map[string]entry) map[string][]entry {
	leaving := map[string][]entry{}
	for name, e := range previous {
		if _, stays := wanted[name]; stays || c.isNew() {
			continue
		}
		p := c.heir(e)
		if p == nil {
			continue
		}
		c.Destructive = true
		// One that is marked already needs no Machine: in a restore, the Cluster comes before them.
		removed := c.old.Domain(e.FailureDomain) != nil && c.Domain(e.FailureDomain) == nil
		if len(c.machines()[name]) > 0 && c.size(e) > 0 || isLeaving(e) && !removed {
			leaving[p.Name] = append(leaving[p.Name], e)
		}
	}
	return leaving
}

// move returns a pool's entries for now: the desired ones once they are available, and until then
// enough of the old ones that no machine goes.
func (c *change) move(p *api.WorkerPool, desired, leaving []entry, previous map[string]entry) []entry {
	if len(leaving) == 0 && !c.reshaped(p, desired, previous) {
		return desired
	}
	c.Destructive = true
	m, ready := Move{Pool: p.Name, Targets: map[string]int32{}}, c.carriedOut()
	for i, target := range c.targets(desired, leaving, previous) {
		m.Targets[desired[i].FailureDomain] = target
		ready = ready && c.provides(previous[desired[i].Name], target)
	}
	if ready {
		return desired
	}
	for i := range desired {
		e := &desired[i]
		before, target := previous[e.Name], m.Targets[e.FailureDomain]
		if _, most := Bounds(*e); e.Replicas == nil {
			setBounds(&e.Metadata, min(max(target, floor(before)), most), most)
		} else {
			e.Replicas = new(max(target, c.size(before)))
		}
	}
	for _, e := range leaving {
		desired, m.Leaving = append(desired, c.freeze(e, p)), append(m.Leaving, e.Name)
	}
	slices.Sort(m.Leaving)
	c.Moves = append(c.Moves, m)
	return desired
}

// reshaped reports whether a pool that has machines gains a domain, or still holds more than its size since it did.
func (c *change) reshaped(p *api.WorkerPool, desired []entry, previous map[string]entry) bool {
	if c.isNew() {
		return false
	}
	var (
		held, domains int32
		gains         bool
	)
	for _, e := range desired {
		if before := previous[e.Name]; poolOf(before) == p.Name && !isLeaving(before) {
			held, domains = held+floor(before), domains+1
		} else {
			gains = true
		}
	}
	if gains && slices.ContainsFunc(desired, func(e entry) bool { return len(c.machines()[e.Name]) > 0 }) {
		return true
	}
	old := c.old.Pool(p.Name)
	return old != nil && held > ptr.Deref(old.Replicas, 0)+ptr.Deref(old.ReplicasPerDomain, 0)*domains+ptr.Deref(old.Autoscaling, api.Autoscaling{}).Min
}

// targets returns the machines that each desired entry must have available. An autoscaled pool must
// keep the size that it had when an entry began to leave; the raised minimums remember that size.
func (c *change) targets(desired, leaving []entry, previous map[string]entry) []int32 {
	begins := slices.ContainsFunc(leaving, func(e entry) bool { return !isLeaving(e) })
	load := func(e entry) int32 {
		switch {
		case len(leaving) == 0 || isLeaving(e):
			return 0
		case begins:
			return max(floor(e), c.size(e))
		}
		return floor(e)
	}
	var total int32
	for _, e := range leaving {
		total += load(e)
	}
	shares, limits := make([]int32, len(desired)), make([]int32, len(desired))
	for i, e := range desired {
		least, most := Bounds(e)
		shares[i], limits[i] = min(max(least, load(previous[e.Name])), most), most
		total += load(previous[e.Name])
	}
	return placement.Fill(total, shares, limits)
}

// carriedOut reports whether Cluster API has seen the stored Cluster. Until then it may yet carry out
// an earlier write, and take away machines that are counted on.
func (c *change) carriedOut() bool {
	seen := meta.FindStatusCondition(c.old.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	return seen == nil || seen.ObservedGeneration == c.old.Cluster.Generation
}

// provides reports whether an entry has so many machines available, and is not about to lose any of them.
func (c *change) provides(stored entry, n int32) bool {
	md := c.deployments[stored.Name]
	return n == 0 || md != nil && min(floor(stored), ptr.Deref(md.Spec.Replicas, 0), inventory.Available(c.machines()[stored.Name])) >= n
}

// freeze marks an entry as leaving, and takes it out of the autoscaler's hands.
func (c *change) freeze(e entry, heir *api.WorkerPool) entry {
	e = *e.DeepCopy()
	if e.Replicas == nil && !isLeaving(e) {
		setBounds(&e.Metadata, c.size(e), c.size(e))
	}
	label(&e.Metadata, api.PoolLabel, heir.Name)
	annotate(&e.Metadata, api.DomainFromAnnotation, api.FromLeaving)
	return e
}

// recoverEntries adds to previous what a write has dropped while the webhook was away, as far as the
// MachineDeployments tell. The hooks have kept Cluster API from deleting those.
func (c *change) recoverEntries(previous map[string]entry) {
	expanded := sets.New[string]()
	for _, e := range previous {
		expanded.Insert(poolOf(e))
	}
	for name, md := range c.deployments {
		if _, stored := previous[name]; stored {
			continue
		}
		p := c.heir(entry{Name: name, Metadata: clusterv1.ObjectMeta{Labels: md.Labels}})
		if p == nil || c.old.Pool(p.Name) == nil || expanded.Has(p.Name) {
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
