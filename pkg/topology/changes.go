package topology

import (
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// checkChanges applies the rules that compare a Cluster with what it was.
func (c *change) checkChanges() {
	c.checkRemovedDomains()
	c.checkDroppedPools()
	c.checkStorageChanges()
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
				"the domain still has %s; move them out first, then remove it", words.Count(n, "Machine")))
		}
	}
}

func (c *change) checkDroppedPools() {
	kept := byName(c.entries())
	var added []string
	for _, p := range c.WorkerPools {
		if c.old.Pool(p.Name) == nil {
			added = append(added, p.Name)
		}
	}
	for _, p := range c.old.WorkerPools {
		if c.Pool(p.Name) != nil {
			continue
		}
		c.Destructive = true
		n := c.live.Count(func(m *clusterv1.Machine) bool {
			_, stays := kept[inventory.EntryOf(m)]
			return m.Labels[api.PoolLabel] == p.Name && !stays && m.DeletionTimestamp.IsZero()
		})
		switch {
		case n > 0 && len(added) > 0:
			c.refuse(refusal.PoolRenamed.Forbidden(placement.PoolPath(p.Name),
				"dropping this pool while adding %s would delete its %s at once; add the new pool first, and drop this one when that is available",
				strings.Join(added, ", "), words.Count(n, "Machine")))
		case n > 0:
			c.warn("dropping the pool %s deletes its %s at once", p.Name, words.Count(n, "Machine"))
		}
	}
}
