package topology

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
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

// unwanted returns, by their heir, the previous entries that are no longer called for.
func (c *change) unwanted(previous, wanted map[string]entry) map[string][]entry {
	unwanted := map[string][]entry{}
	for name, e := range previous {
		if _, stays := wanted[name]; stays || c.isNew() {
			continue
		}
		if p := c.heir(e); p != nil {
			c.Destructive, unwanted[p.Name] = true, append(unwanted[p.Name], e)
		}
	}
	return unwanted
}

// empty reports whether an entry has nothing worth keeping. One that is already leaving needs no
// Machine: in a restore, the Cluster comes before them.
func (c *change) empty(e entry) bool {
	removed := c.old.Domain(e.FailureDomain) != nil && c.Domain(e.FailureDomain) == nil
	return (len(c.machines()[e.Name]) == 0 || c.size(e) == 0) && (!isLeaving(e) || removed)
}

// move returns a pool's entries for now: the desired ones once they are available, and until then
// enough of the old ones that no machine goes.
func (c *change) move(p *api.WorkerPool, desired, unwanted []entry, previous map[string]entry) []entry {
	leaving := slices.DeleteFunc(slices.Clone(unwanted), c.empty)
	if len(leaving) == 0 && !c.reshaped(p, desired, previous) {
		return desired
	}
	c.Destructive = true
	m, ready := Move{Pool: p.Name, Targets: map[string]int32{}}, Seen(c.old.Cluster)
	for i, target := range c.targets(p, desired, unwanted, leaving, previous) {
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
			least := max(target, c.held(p, before, floor(before)))
			setBounds(&e.Metadata, least, max(least, most))
		} else {
			e.Replicas = new(max(target, c.held(p, before, c.size(before))))
		}
	}
	for _, e := range leaving {
		desired, m.Leaving = append(desired, c.freeze(e, p)), append(m.Leaving, e.Name)
	}
	slices.Sort(m.Leaving)
	c.Moves = append(c.Moves, m)
	return desired
}

// poolFloor is the fewest machines that a pool allows over so many domains.
func poolFloor(p *api.WorkerPool, domains int32) int32 {
	return ptr.Deref(p.Replicas, 0) + ptr.Deref(p.ReplicasPerDomain, 0)*domains + ptr.Deref(p.Autoscaling, api.Autoscaling{}).Min
}

func (c *change) shrinks(p *api.WorkerPool) bool {
	old := c.old.Pool(p.Name)
	return old != nil && (old.Autoscaling == nil) == (p.Autoscaling == nil) && poolFloor(p, 1) < poolFloor(old, 1)
}

// held is how many of the n machines that an entry asked for are kept through a move. A write that
// makes the pool smaller gives up those that have not come, which may be what holds the move up.
func (c *change) held(p *api.WorkerPool, e entry, n int32) int32 {
	if c.shrinks(p) {
		return min(n, inventory.Available(c.machines()[e.Name]))
	}
	return n
}

// reshaped reports whether a pool's machines shift between its domains, or it still holds more than its size since they did.
func (c *change) reshaped(p *api.WorkerPool, desired []entry, previous map[string]entry) bool {
	if c.isNew() {
		return false
	}
	var (
		held, domains         int32
		gains, grows, shrinks bool
	)
	for _, e := range desired {
		before := previous[e.Name]
		if poolOf(before) == p.Name && !isLeaving(before) {
			held, domains = held+floor(before), domains+1
		} else {
			gains = true
		}
		if e.Replicas != nil {
			grows, shrinks = grows || *e.Replicas > c.size(before), shrinks || *e.Replicas < c.size(before)
		}
	}
	if (gains || grows && shrinks) && slices.ContainsFunc(desired, func(e entry) bool { return len(c.machines()[e.Name]) > 0 }) {
		return true
	}
	old := c.old.Pool(p.Name)
	return old != nil && held > poolFloor(old, domains)
}

// targets returns the machines that each desired entry must have available. An autoscaled pool must
// keep the size that it had when an entry began to leave; the raised minimums remember that size.
func (c *change) targets(p *api.WorkerPool, desired, unwanted, leaving []entry, previous map[string]entry) []int32 {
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
	var total, staying, going int32
	for _, e := range unwanted {
		total += load(e)
	}
	for _, e := range leaving {
		going += c.frozenSize(e)
	}
	shares, limits := make([]int32, len(desired)), make([]int32, len(desired))
	for i, e := range desired {
		before := previous[e.Name]
		kept := c.held(p, before, load(before))
		least, most := Bounds(e)
		shares[i], limits[i] = min(max(least, kept), most), most
		total, staying = total+load(before), staying+kept
	}
	if c.shrinks(p) {
		total = min(total, staying+going)
	}
	return placement.Fill(max(total, going), shares, limits)
}

// frozenSize is the size at which an entry leaves.
func (c *change) frozenSize(e entry) int32 {
	if isLeaving(e) {
		return floor(e)
	}
	return c.size(e)
}

// Seen reports whether Cluster API has seen a stored Cluster. Until then it may yet carry out an
// earlier write, and take away machines that are counted on.
func Seen(cluster *clusterv1.Cluster) bool {
	seen := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	return seen == nil || seen.ObservedGeneration == cluster.Generation
}

// provides reports whether an entry has so many machines available, and is not about to lose any of them.
func (c *change) provides(stored entry, n int32) bool {
	md := c.deployments[stored.Name]
	return n == 0 || md != nil && min(floor(stored), ptr.Deref(md.Spec.Replicas, 0), inventory.Available(c.machines()[stored.Name])) >= n
}

// freeze marks an entry as leaving, and takes it out of the autoscaler's hands.
func (c *change) freeze(e entry, heir *api.WorkerPool) entry {
	e = *e.DeepCopy()
	if e.Replicas == nil {
		setBounds(&e.Metadata, c.frozenSize(e), c.frozenSize(e))
	}
	label(&e.Metadata, api.PoolLabel, heir.Name)
	annotate(&e.Metadata, api.DomainFromAnnotation, api.FromLeaving)
	return e
}
