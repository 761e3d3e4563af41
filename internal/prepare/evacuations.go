package prepare

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/spread"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// settleEvacuations leaves in the Cluster the evacuations that go on, with their terms.
func (c *change) settleEvacuations() {
	cluster := c.write.Cluster
	if stored := c.old.Cluster.Annotations[marks.Terms]; stored != "" && cluster.Annotations[marks.Terms] == "" {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Terms, stored) // no manifest holds it
	}
	c.readTerms()
	if c.write.Expire && !c.isNew() {
		c.verdict.Expired = slices.DeleteFunc(c.terms.Due(c.write.Now), func(domain string) bool { return !c.mayReturn(domain) })
	}
	if len(c.verdict.Expired) > 0 {
		evacuation.SetDomains(cluster, slices.DeleteFunc(evacuation.Domains(cluster), func(domain string) bool { return slices.Contains(c.verdict.Expired, domain) }))
	}
	evacuation.Prune(cluster)
	c.terms = evacuation.TermsOf(cluster)
}

// readTerms refuses terms that cannot be read, unless they are stored already.
func (c *change) readTerms() {
	terms, errs := evacuation.Read(c.write.Cluster)
	if c.terms = terms; c.write.Cluster.Annotations[marks.Terms] != c.old.Cluster.Annotations[marks.Terms] {
		c.refuse(errs...)
		return
	}
	for _, line := range refusal.Lines(errs) {
		c.warn("the Machines of every evacuated domain are kept until this is mended: %s", line)
	}
}

// held lists the domains whose entries stay. Those in a domain whose time is over may show that it works.
func (c *change) held() []string {
	return c.terms.Where(func(t evacuation.Term) bool { return t.Keep || t.Due(c.write.Now) })
}

// mayReturn reports whether a domain has shown that it provides machines, or there is no way to find out.
func (c *change) mayReturn(domain string) bool {
	if c.provides(domain) {
		return true
	}
	asked := slices.ContainsFunc(c.old.Entries(), func(e entry) bool { return c.old.Domain(e) == domain && c.live.Slot(e).Asked() > 0 })
	return !asked && c.write.Live.In(domain) == 0 && len(c.returning(c.old.Layout, domain)) == 0
}

func (c *change) provides(domain string) bool {
	return c.write.Live.Count(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain && inventory.IsAvailable(m) }) > 0
}

// returning lists the pools that have left a domain and have machines to spread over it, the largest first.
func (c *change) returning(l *placement.Layout, domain string) []api.WorkerPool {
	pools := slices.DeleteFunc(slices.Clone(l.WorkerPools), func(p api.WorkerPool) bool {
		e := c.previous[spread.Entry(&p, domain)]
		stayed := entries.Pool(e) == p.Name && !entries.IsLeaving(e)
		return stayed || largest(&p, 0) == 0 || !slices.Contains(l.KnownDomains(), domain) || p.FailureDomains != nil && !slices.Contains(p.FailureDomains, domain)
	})
	slices.SortStableFunc(pools, func(a, b api.WorkerPool) int { return cmp.Compare(largest(&b, 0), largest(&a, 0)) })
	return pools
}

// addProbes asks for one machine in each empty domain whose time is over. Ending the evacuation to find
// out would send the control plane there too, and a member that never starts is not cancelled as easily.
func (c *change) addProbes(slots map[string][]pool.Slot) {
	for _, domain := range c.terms.Due(c.write.Now) {
		asked := false
		for _, e := range c.previous {
			asked = asked || entries.Pool(e) != "" && c.old.Domain(e) == domain && c.live.Slot(e).Asked() > 0
		}
		if asked || c.provides(domain) {
			continue
		}
		for _, p := range c.returning(c.next.Layout, domain) {
			name := spread.Entry(&p, domain)
			if _, taken := c.previous[name]; !taken {
				slots[p.Name] = append(slots[p.Name], pool.Slot{Entry: name, Domain: domain, Origin: p.Name, Phase: pool.Kept, Bounds: pool.Exactly(1), Autoscaled: p.Autoscaling != nil})
				break
			}
		}
	}
}
