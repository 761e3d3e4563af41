package prepare

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// settleEvacuations leaves in the Cluster the evacuations that go on, with their terms.
func (c *change) settleEvacuations() {
	cluster := c.write.Cluster
	if stored := c.old.Cluster.Annotations[marks.Terms]; stored != "" && cluster.Annotations[marks.Terms] == "" {
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Terms, stored) // no manifest holds it
	}
	c.readTerms()
	if !c.isNew() {
		c.terms, c.carried = c.write.Writer.Merge(cluster, c.old.Cluster)
	}
	if c.write.Automatic && !c.isNew() {
		c.verdict.Expired = slices.DeleteFunc(c.terms.Due(c.write.Now), func(domain string) bool { return !c.mayReturn(domain) })
		c.verdict.Begun = c.failedDomain()
	}
	for _, domain := range c.verdict.Expired {
		delete(c.terms, domain)
	}
	for _, domain := range c.verdict.Begun {
		c.terms[domain] = evacuation.Term{By: evacuation.ByFaultline}
	}
	c.terms.Store(cluster)
}

func (c *change) warnOfCarried() {
	if len(c.carried) > 0 {
		c.warn("the evacuation of %s goes on, although this write leaves it out; to end it, run: %s", words.List(c.carried), c.next.EvacuateCommand(strings.Join(c.carried, ","), "--undo"))
	}
}

// warnOfGivingUp says what else goes with the workers that a write gives up. warnOfLosses counts those that their pools leave behind.
func (c *change) warnOfGivingUp() {
	for _, domain := range c.terms.Where(func(t evacuation.Term) bool { return t.GiveUpWorkers }) {
		if c.storedTerms[domain].GiveUpWorkers || c.isNew() {
			continue
		}
		hasWorkers := func(e entry) bool {
			return entries.Pool(e) != "" && e.FailureDomain == domain && c.live.CountOf(e.Name) > 0
		}
		if slices.ContainsFunc(c.old.Entries(), hasWorkers) {
			c.warn("the workers in %s are given up, so Pods whose volumes are in %[1]s cannot follow, and data on their local disks is lost", domain)
		}
		for _, e := range c.next.Entries() {
			checked := health.IsEnabled(health.CheckOf(e.HealthCheck, c.next.WorkerClass(e.Class)))
			if c.next.Domain(e) != domain || entries.IsLeaving(e) || entries.IsManual(e) || !checked {
				continue
			}
			owner := "MachineDeployment " + e.Name
			if entries.Pool(e) != "" {
				owner = "pool " + entries.Pool(e)
			}
			if n := c.live.CountOf(e.Name) - cluster.CountAvailable(c.live.MachinesOf(e.Name)); n > 0 {
				c.warn("the health check of the %s acts in %s again, and deletes %s that it has there", owner, domain, words.Count(n, "unavailable Machine"))
			}
		}
	}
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

// kept lists the domains whose entries stay. Those in a domain whose time is over may show that it works.
func (c *change) kept() []string {
	return c.terms.Where(func(t evacuation.Term) bool { return !t.GiveUpWorkers || t.Due(c.write.Now) })
}
