package prepare

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// failedDomain lists the domain that onDomainFailure has faultline evacuate now, if there is one. Where several are silent, the fault is
// likely none of theirs. One that is returning has been evacuated in this outage already, and the user has ended that.
func (c *change) failedDomain() []string {
	l := c.old.Layout
	if l.OnDomainFailure.Action != api.Evacuate || len(c.terms)+len(l.Evacuated) > 0 || c.live.Connected == nil || c.moment().Halted {
		return nil
	}
	silent := c.verdict.Health.Where(func(_ string, d health.Domain) bool { return d.State == health.Silent })
	if len(silent) != 1 || slices.Contains(evacuation.Returning(c.old.Cluster), silent[0]) {
		return nil
	}
	if c.write.Now.Sub(c.verdict.Health[silent[0]].SilentSince) < l.EvacuateAfter() {
		return nil
	}
	return silent
}

// mayReturn reports whether a domain has stayed healthy. If there is no way to find out, the time that the user has set is enough.
func (c *change) mayReturn(domain string) bool {
	if c.terms[domain].By == evacuation.ByFaultline {
		return c.live.Connected != nil && c.verdict.Health[domain].HealthyFor(health.ReturnAfter(c.old.Layout.EvacuateAfter()), c.write.Now)
	}
	untestable := !c.asksForWorkers(c.old, domain) && c.write.Live.CountIn(domain) == 0 && len(c.poolsThatReturn(c.old.Layout, domain)) == 0
	return untestable || c.verdict.Health[domain].HealthyFor(health.Steady, c.write.Now)
}

// poolsThatReturn lists the pools that have left a domain and have machines to spread over it, the largest first.
func (c *change) poolsThatReturn(l *placement.Layout, domain string) []api.WorkerPool {
	pools := slices.DeleteFunc(slices.Clone(l.WorkerPools), func(p api.WorkerPool) bool {
		e := c.previous[placement.EntryName(&p, domain)]
		stayed := entries.Pool(e) == p.Name && !entries.IsLeaving(e)
		return stayed || largest(&p, 0) == 0 || !slices.Contains(l.KnownDomains(), domain) || p.FailureDomains != nil && !slices.Contains(p.FailureDomains, domain)
	})
	slices.SortStableFunc(pools, func(a, b api.WorkerPool) int { return cmp.Compare(largest(&b, 0), largest(&a, 0)) })
	return pools
}

// addProbes asks for one machine in each empty domain whose time is over. Ending the evacuation to find
// out would send the control plane there too, and a member that never starts is not cancelled as easily.
func (c *change) addProbes(slots map[string][]pool.EntryState) {
	for _, domain := range c.terms.Due(c.write.Now) {
		asked := false
		for _, e := range c.previous {
			asked = asked || entries.Pool(e) != "" && c.old.Domain(e) == domain && c.live.Entry(e).Asked() > 0
		}
		if asked || c.verdict.Health[domain].HealthySince != nil {
			continue
		}
		for _, p := range c.poolsThatReturn(c.next.Layout, domain) {
			name := placement.EntryName(&p, domain)
			if _, taken := c.previous[name]; !taken {
				slots[p.Name] = append(slots[p.Name], pool.EntryState{Name: name, Domain: domain, Origin: p.Name, Phase: pool.Kept, Bounds: engine.Exactly(1), Autoscaled: p.Autoscaling != nil})
				if h, recorded := c.shares[p.Name][domain]; recorded {
					h.Made++
					c.shares[p.Name][domain] = h
				}
				break
			}
		}
	}
}

// followReturns remembers the domains whose evacuation has ended, until they have proved healthy or nothing is left there to prove it.
func (c *change) followReturns() {
	returning := sets.New(evacuation.Returning(c.old.Cluster)...)
	if c.write.Advance || c.edited {
		returning.Insert(c.old.Layout.Evacuated...).Delete(c.next.Layout.Evacuated...)
		for domain := range returning {
			if c.verdict.Health[domain].HealthyFor(health.Steady, c.write.Now) || !c.asksForWorkers(c.next, domain) {
				returning.Delete(domain)
			}
		}
	}
	c.next.SetMark(marks.Returning, strings.Join(sets.List(returning), ","))
}

func (c *change) asksForWorkers(t *cluster.State, domain string) bool {
	return slices.ContainsFunc(t.Entries(), func(e entry) bool { return t.Domain(e) == domain && c.live.Entry(e).Asked() > 0 })
}
