package review

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// decideEvacuations leaves in the Cluster the evacuations that go on, with their terms.
func (c *change) decideEvacuations() {
	c.carryOver(marks.Terms)
	c.checkTerms()
	if c.isNew() {
		evacuation.TermsOf(c.object).Store(c.object)
		return
	}
	writer := c.Writer
	if c.Mode == Advance {
		writer = evacuation.Command
	}
	var terms evacuation.Terms
	terms, c.carried = writer.Merge(c.object, c.old.Terms)
	if c.automatic {
		c.out.Expired = slices.DeleteFunc(terms.Due(c.Now), func(domain string) bool { return !c.hasRecovered(domain, terms[domain]) })
		if len(terms) == 0 {
			c.out.Begun = c.domainToEvacuate()
		}
	}
	for _, domain := range c.out.Expired {
		delete(terms, domain)
	}
	for _, domain := range c.out.Begun {
		terms[domain] = evacuation.Term{By: evacuation.ByFaultline}
	}
	terms.Store(c.object)
}

// carryOver keeps a stored annotation through a write that lacks it. That is for the marks that no manifest holds.
func (c *change) carryOver(key string) {
	if stored := c.old.Cluster.Annotations[key]; stored != "" && c.object.Annotations[key] == "" {
		marks.Set(c.object, key, stored)
	}
}

// domainToEvacuate lists the domain that onDomainFailure has faultline evacuate now, if there is one.
func (c *change) domainToEvacuate() []string {
	l := c.old.Layout
	if l.OnDomainFailure.Action != api.Evacuate || len(l.Evacuated) > 0 || c.live.Connected == nil || c.moment().Halted {
		return nil
	}
	// Where several are silent, the fault is likely none of theirs.
	silent := c.live.Health.Where(func(_ string, d health.Domain) bool { return d.State == health.Silent })
	if len(silent) != 1 {
		return nil
	}
	// One that is returning has been evacuated in this outage already, and the user has ended that.
	isReturning := slices.Contains(evacuation.Returning(c.old.Cluster), silent[0])
	if isReturning || c.Now.Sub(c.live.Health[silent[0]].SilentSince) < l.EvacuateAfter() {
		return nil
	}
	return silent
}

// hasRecovered reports whether an evacuated domain has stayed healthy. If there is no way to find out, the time that the user has set is enough.
func (c *change) hasRecovered(domain string, term evacuation.Term) bool {
	d := c.live.Health[domain]
	if term.By == evacuation.ByFaultline {
		return c.live.Connected != nil && d.HealthyFor(health.ReturnAfter(c.old.Layout.EvacuateAfter()), c.Now)
	}
	isEmpty := !c.old.AsksForWorkers(domain) && c.live.CountIn(domain) == 0
	cannotBeProbed := isEmpty && len(c.poolsThatReturn(c.old.Layout, domain)) == 0
	return cannotBeProbed || d.HealthyFor(health.RecoveryPeriod, c.Now)
}

// poolsThatReturn lists the pools that have left a domain and have Machines to spread over it, the largest first.
func (c *change) poolsThatReturn(l *placement.Layout, domain string) (pools []*api.WorkerPool) {
	for i := range l.WorkerPools {
		p := &l.WorkerPools[i]
		hasStayed := isActiveIn(c.previous[placement.EntryName(p, domain)], p)
		if !hasStayed && maxSize(p, 0) > 0 && slices.Contains(l.ListedDomains(p), domain) {
			pools = append(pools, p)
		}
	}
	slices.SortStableFunc(pools, func(a, b *api.WorkerPool) int { return cmp.Compare(maxSize(b, 0), maxSize(a, 0)) })
	return pools
}

// addProbes asks for one worker in each empty domain whose evacuation is due to end. Ending it to find out
// whether the domain works would send the control plane there too, and a member that never starts is not cancelled as easily.
func (c *change) addProbes(byPool map[string][]pool.EntryState) {
	for _, domain := range c.next.Terms.Due(c.Now) {
		if c.poolsAskForWorkers(domain) || c.live.Health[domain].HealthySince != nil {
			continue
		}
		for _, p := range c.poolsThatReturn(c.next.Layout, domain) {
			name := placement.EntryName(p, domain)
			empty := slices.IndexFunc(byPool[p.Name], func(e pool.EntryState) bool { return e.Name == name && e.Phase == pool.Kept && e.Live.Machines == 0 })
			switch _, taken := c.previous[name]; {
			case empty >= 0:
				byPool[p.Name][empty].Bounds = engine.Exactly(1)
			case taken:
				continue
			default:
				probe := pool.EntryState{Name: name, Domain: domain, Origin: p.Name, Phase: pool.Kept, Bounds: engine.Exactly(1), Autoscaled: p.Autoscaling != nil}
				byPool[p.Name] = append(byPool[p.Name], probe)
			}
			if baseline, recorded := c.baselines[p.Name][domain]; recorded {
				baseline.Made++
				c.baselines[p.Name][domain] = baseline
			}
			break
		}
	}
}

func (c *change) poolsAskForWorkers(domain string) bool {
	for _, e := range c.previous {
		if entries.Pool(e) != "" && c.old.Domain(e) == domain && c.live.Entry(e).Asked() > 0 {
			return true
		}
	}
	return false
}

// keptDomains lists the evacuated domains whose entries become Kept. In one whose evacuation is due to end, they may show that it works.
func (c *change) keptDomains() []string {
	return c.next.Terms.Where(func(t evacuation.Term) bool { return !t.GiveUpWorkers || t.Due(c.Now) })
}

// trackReturns remembers the domains whose evacuation has ended, until they have proved healthy or nothing is left there to prove it.
func (c *change) trackReturns() {
	returning := sets.New(evacuation.Returning(c.old.Cluster)...)
	if c.takesStep() {
		returning.Insert(c.old.Layout.Evacuated...).Delete(c.next.Layout.Evacuated...)
		for domain := range returning {
			if c.live.Health[domain].HealthyFor(health.RecoveryPeriod, c.Now) || !c.next.AsksForWorkers(domain) {
				returning.Delete(domain)
			}
		}
	}
	marks.Set(c.object, marks.Returning, strings.Join(sets.List(returning), ","))
}
