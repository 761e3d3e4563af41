package review

import (
	"strings"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkStorageGroups refuses a change to the layout of storage, which cannot be followed.
func (c *change) checkStorageGroups() {
	was, path := c.old.Layout.EnableStorageGroups, placement.Path.Child("enableStorageGroups")
	const why = "storage is laid out once, so it cannot be"
	switch {
	case was == nil:
	case c.next.Layout.Variables.Placement == nil:
		c.refuse(refusal.StorageImmutable.Required(placement.Path, "it had enableStorageGroups: %t, and %s removed; put the variable back", *was, why))
	case c.next.Layout.EnableStorageGroups == nil:
		c.refuse(refusal.StorageImmutable.Required(path, "%s removed; set it to %t again", why, *was))
	case *c.next.Layout.EnableStorageGroups != *was:
		c.refuse(refusal.StorageImmutable.Invalid(path, !*was, "%s changed; set it to %t again, or create a new Cluster", why, *was))
	}
	for _, d := range c.next.Layout.FailureDomains {
		before := c.old.Layout.Domain(d.Name)
		if before == nil || !changesStorageGroup(*before, d) {
			continue
		}
		if n := c.live.CountIn(d.Name); n > 0 {
			c.refuse(refusal.StorageImmutable.Invalid(placement.DomainPath(d.Name).Child("storageGroup"), d.StorageGroup,
				"the domain has %s in group %d, and a node never changes group; keep that number, or empty the domain first", words.Count(n, "Machine"), before.StorageGroup))
		}
	}
}

func changesStorageGroup(was, is api.FailureDomain) bool {
	return was.StorageGroup != 0 && is.StorageGroup != 0 && was.StorageGroup != is.StorageGroup
}

// checkRemovedDomains refuses to undeclare a domain that still has Machines.
func (c *change) checkRemovedDomains() {
	var inUse []string
	for _, name := range c.old.Layout.DomainNames() {
		if isRemoved(name, c.old, c.next) && c.live.CountIn(name) > 0 {
			inUse = append(inUse, name)
		}
	}
	// Whoever removes every domain is leaving faultline, or undoing an adoption, and has nowhere to evacuate to.
	if len(inUse) > 0 && len(c.next.Layout.FailureDomains) == 0 {
		c.refuse(refusal.DomainInUse.Forbidden(placement.Path.Child("failureDomains"), "there are still Machines in %s, so the domains must stay declared; "+
			"to do without pools, run faultline plan --eject; to do without faultline, also move the Cluster to a ClusterClass without its patch", words.List(inUse)))
		return
	}
	for _, name := range inUse {
		c.refuse(refusal.DomainInUse.Forbidden(placement.DomainPath(name), "the domain still has %s; %s, and remove it once it is empty",
			words.Count(c.live.CountIn(name), "Machine"), c.howToEmpty(name)))
	}
}

// howToEmpty words the steps that take all Machines out of a stored domain.
func (c *change) howToEmpty(domain string) string {
	steps := []string{"first give it weight: 0 and controlPlane: false"}
	if c.old.Terms.KeepsWorkers(domain) {
		steps = append(steps, "give up its kept workers with "+c.next.EvacuateCommand(domain, "--keep=false"))
	}
	for _, e := range c.old.Entries() {
		p := c.old.PoolOf(e)
		switch {
		case c.old.Domain(e) != domain || c.live.CountOf(e.Name) == 0 || entries.IsLeaving(e):
		case p == nil:
			steps = append(steps, "change the failureDomain of the MachineDeployment "+e.Name)
		case p.ReplicasPerDomain != nil || len(c.old.Layout.ListedDomains(p)) == 1 || placement.PerDomain(p, domain).Weight != nil:
			steps = append(steps, "take it out of the failureDomains of the pool "+p.Name)
		}
	}
	return strings.Join(steps, ", ")
}
