package review

import (
	"slices"
	"strings"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// checkTerms refuses terms that cannot be read, unless they are stored already.
func (c *change) checkTerms() {
	_, errs := evacuation.Read(c.object)
	if c.object.Annotations[marks.Terms] != c.old.Cluster.Annotations[marks.Terms] {
		c.refuse(errs...)
		return
	}
	for _, line := range refusal.Lines(errs) {
		c.warn("the Machines of every evacuated domain are kept until this is mended: %s", line)
	}
}

// checkNewEvacuations refuses a domain that this write evacuates, and that the Cluster does not have.
func (c *change) checkNewEvacuations() {
	c.refuse(c.next.Layout.CheckEvacuable(slices.DeleteFunc(slices.Clone(c.next.Layout.Evacuated), c.old.Layout.IsEvacuated))...)
}

// warnOfEvacuations tells of those that go on although the write leaves them out, and of the workers that it gives up.
func (c *change) warnOfEvacuations() {
	if len(c.carried) > 0 {
		c.warn("the evacuation of %s goes on, although this write leaves it out; to end it, run: %s",
			words.List(c.carried), c.next.EvacuateCommand(strings.Join(c.carried, ","), "--undo"))
	}
	for _, domain := range c.next.Terms.Where(func(t evacuation.Term) bool { return t.GiveUpWorkers }) {
		if !c.isNew() && !c.old.Terms[domain].GiveUpWorkers {
			c.warnOfGivingUp(domain)
		}
	}
}

// warnOfGivingUp says what else goes with a domain's workers. warnOfLosses counts those that their pools leave behind.
func (c *change) warnOfGivingUp(domain string) {
	hasPooledWorkers := func(e entry) bool {
		return entries.Pool(e) != "" && e.FailureDomain == domain && c.live.CountOf(e.Name) > 0
	}
	if slices.ContainsFunc(c.old.Entries(), hasPooledWorkers) {
		c.warn("the workers in %s are given up, so Pods whose volumes are in %[1]s cannot follow, and data on their local disks is lost", domain)
	}
	for _, e := range c.next.Entries() {
		if c.next.Domain(e) != domain || entries.IsLeaving(e) || entries.IsManual(e) {
			continue
		}
		owner := "MachineDeployment " + e.Name
		if entries.Pool(e) != "" {
			owner = "pool " + entries.Pool(e)
		}
		unavailable := c.live.CountOf(e.Name) - cluster.CountAvailable(c.live.MachinesOf(e.Name))
		if unavailable > 0 && entries.IsEnabled(entries.HealthCheckOf(e.HealthCheck, c.next.WorkerClass(e.Class))) {
			c.warn("the health check of the %s acts in %s again, and deletes %s that it has there", owner, domain, words.Count(unavailable, "unavailable Machine"))
		}
	}
}

// warnOfRefusedEvacuation says why faultline does not begin or end an evacuation. with and without are the outcomes of doing so, and of not.
func warnOfRefusedEvacuation(with, without Outcome) (warnings []string) {
	what := "the evacuation of " + words.List(with.Expired) + " does not end"
	if len(with.Begun) > 0 {
		what = "faultline does not evacuate " + words.List(with.Begun)
	}
	for _, line := range refusal.Lines(refusal.Added(with.Refusals, without.Refusals)) {
		warnings = append(warnings, what+" until this is mended: "+line)
	}
	return warnings
}
