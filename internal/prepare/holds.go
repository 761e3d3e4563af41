package prepare

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/pkg/api"
)

// LimitedPool is a pool in which a Machine waits for its remediation.
type LimitedPool struct {
	Name string
	// OutOfRange says that the number of unhealthy Machines allows none. Otherwise it waits for those that are under way.
	OutOfRange bool
}

// holdDomains works out the domains whose workers stay as they are, before and after the write.
func (c *change) holdDomains() {
	c.old.Held = c.heldDomains(c.old.Layout.OnDomainFailure, c.storedTerms)
	c.next.Held = c.heldDomains(c.next.Layout.OnDomainFailure, c.terms)
	c.verdict.Holds = health.HoldDomains(c.write.Live, c.next.Held)
}

func (c *change) heldDomains(onFailure api.OnDomainFailure, terms evacuation.Terms) []string {
	returning := evacuation.Returning(c.old.Cluster)
	failed := c.verdict.Health.Where(func(name string, d health.Domain) bool {
		switch {
		case terms[name].GiveUpWorkers:
			return false
		case c.storedTerms.KeepsWorkers(name) || slices.Contains(returning, name):
			return d.State != health.Working || len(d.Absent) > 0 // what has been kept stays so until it is back
		}
		return d.State != health.Working && onFailure.Action != api.Ignore
	})
	return sets.List(sets.New(failed...).Insert(terms.KeepingWorkers()...))
}

// holdPools counts the limits of each pool's health check over all its domains. Kept Machines have been made up for, and do not count.
func (c *change) holdPools() {
	for i := range c.next.Layout.WorkerPools {
		p := &c.next.Layout.WorkerPools[i]
		check := health.CheckOf(p.MachineDeployment.HealthCheck, c.next.WorkerClass(p.Class))
		if !health.IsEnabled(check) || c.next.IsManualPool(p) {
			continue
		}
		var (
			machines []*clusterv1.Machine
			size     int32
		)
		for _, e := range c.next.Entries() {
			if entries.Pool(e) == p.Name && !entries.IsLeaving(e) {
				machines, size = append(machines, c.live.MachinesOf(e.Name)...), size+c.live.Entry(e).Asked()
			}
		}
		outOfRange := c.verdict.Holds.HoldPool(machines, health.LimitsOf(check, size))
		if slices.ContainsFunc(machines, func(m *clusterv1.Machine) bool {
			return c.verdict.Holds[m.Name] == health.ForLimit && m.Status.NodeRef.IsDefined()
		}) {
			c.verdict.Limited = append(c.verdict.Limited, LimitedPool{Name: p.Name, OutOfRange: outOfRange})
		}
	}
}

// awaitsHolds reports whether an entry must keep its skip-remediation for now, because Machines that are to be held have no other.
func (c *change) awaitsHolds(name string) bool {
	return entries.SkipsRemediation(c.previous[name]) && slices.ContainsFunc(c.live.MachinesOf(name), c.verdict.Holds.Lacks)
}
