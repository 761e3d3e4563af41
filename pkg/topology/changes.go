package topology

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/suggest"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// checkChanges applies the rules that compare a Cluster with what it was.
func (c *change) checkChanges() {
	c.checkRemovedDomains()
	c.checkDroppedPools()
	c.checkReplaced()
	c.checkStorageChanges()
	c.checkNutanixChanges()
	c.refuse(c.CheckEvacuable(slices.DeleteFunc(slices.Clone(c.Evacuated), c.old.IsEvacuated))...)
}

// checkNutanixChanges spares the control plane: the provider moves no machine, and reports an error
// on each whose domain has changed under it. Workers are replaced, since their templates change.
func (c *change) checkNutanixChanges() {
	for _, d := range c.FailureDomains {
		before := c.old.Domain(d.Name)
		if before == nil || before.Nutanix == nil || d.Nutanix == nil || reflect.DeepEqual(before.Nutanix, d.Nutanix) {
			continue
		}
		c.Destructive = true
		if n := c.live.Count(func(m *clusterv1.Machine) bool {
			return m.Spec.FailureDomain == d.Name && inventory.IsControlPlane(m)
		}); n > 0 {
			c.refuse(refusal.DomainInUse.Forbidden(placement.DomainPath(d.Name).Child("nutanix"),
				"the domain has %s, which would not follow; add a domain with the new values, evacuate this one, then remove it", words.Count(n, "control-plane Machine")))
		}
	}
}

// checkReplaced catches a misspelt replaces, which would let the machines go at once. The name of
// something that has long gone may stay.
func (c *change) checkReplaced() {
	for _, p := range c.WorkerPools {
		if p.Replaces == "" {
			continue
		}
		if slices.Contains(c.replaceable(p.Name), p.Replaces) {
			c.warn("the pool %s replaces %s, which is still declared and so stays; once you remove it, it goes when the pool is available", p.Name, p.Replaces)
			continue
		}
		before, known := c.old.Pool(p.Name), append(c.old.replaceable(p.Name), c.formerPools().Delete(p.Name).UnsortedList()...)
		if !c.isNew() && (before == nil || before.Replaces != p.Replaces) && !slices.Contains(known, p.Replaces) {
			c.refuse(refusal.InvalidPool.Invalid(placement.PoolPath(p.Name).Child("replaces"), p.Replaces,
				"the Cluster has no hand-written entry and no other pool of this name; remove the field, or mend it: %s", suggest.OneOf(p.Replaces, known)))
		}
	}
}

// replaceable lists the hand-written entries, and the pools but one.
func (t *Topology) replaceable(by string) []string {
	var names []string
	for _, e := range t.entries() {
		if poolOf(e) == "" {
			names = append(names, e.Name)
		}
	}
	for _, p := range t.WorkerPools {
		if p.Name != by {
			names = append(names, p.Name)
		}
	}
	return names
}

func (c *change) checkStorageChanges() {
	was, path := c.old.EnableStorageGroups, placement.Path.Child("enableStorageGroups")
	const why = "storage is laid out once, so it cannot be"
	switch {
	case was == nil:
	case c.Variables.Placement == nil:
		c.refuse(refusal.StorageImmutable.Required(placement.Path, "it had enableStorageGroups: %t, and %s removed; put the variable back", *was, why))
	case c.EnableStorageGroups == nil:
		c.refuse(refusal.StorageImmutable.Required(path, "%s removed; set it to %t again", why, *was))
	case *c.EnableStorageGroups != *was:
		c.refuse(refusal.StorageImmutable.Invalid(path, !*was, "%s changed; set it to %t again, or create a new Cluster", why, *was))
	}
	for _, d := range c.FailureDomains {
		before := c.old.Domain(d.Name)
		if before == nil || before.StorageGroup == 0 || d.StorageGroup == 0 || before.StorageGroup == d.StorageGroup {
			continue
		}
		c.Destructive = true
		if n := c.live.In(d.Name); n > 0 {
			c.refuse(refusal.StorageImmutable.Invalid(placement.DomainPath(d.Name).Child("storageGroup"), d.StorageGroup,
				"the domain has %s in group %d, and a node never changes group; keep that number, or empty the domain first", words.Count(n, "Machine"), before.StorageGroup))
		}
	}
}

func (c *change) checkRemovedDomains() {
	for _, name := range c.old.DomainNames() {
		if c.Domain(name) != nil {
			continue
		}
		c.Destructive = true
		if n := c.live.In(name); n > 0 {
			c.refuse(refusal.DomainInUse.Forbidden(placement.DomainPath(name),
				"the domain still has %s; empty it first, with %s, then remove it", words.Count(n, "Machine"), c.EvacuateCommand(name)))
		}
	}
}

func (c *change) checkDroppedPools() {
	kept, former := byName(c.entries()), c.formerPools()
	var added []string
	for _, p := range c.WorkerPools {
		if !former.Has(p.Name) {
			added = append(added, p.Name)
		}
	}
	for _, name := range sets.List(former) {
		if slices.ContainsFunc(c.WorkerPools, func(now api.WorkerPool) bool { return now.Name == name || now.Replaces == name }) {
			continue
		}
		c.Destructive = true
		n := c.live.Count(func(m *clusterv1.Machine) bool {
			_, stays := kept[inventory.EntryOf(m)]
			return m.Labels[api.PoolLabel] == name && !stays && m.DeletionTimestamp.IsZero()
		})
		switch {
		case n > 0 && len(added) > 0:
			c.refuse(refusal.PoolRenamed.Forbidden(placement.PoolPath(name),
				"dropping this pool while adding %s would delete its %s at once; give the new pool replaces: %s, or drop this one in a write of its own",
				words.List(added), words.Count(n, "Machine"), name))
		case n > 0:
			c.warn("dropping the pool %s deletes its %s at once", name, words.Count(n, "Machine"))
		}
	}
}
