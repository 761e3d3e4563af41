package review

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/health"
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
	c.old.Held, c.next.Held = c.heldDomains(c.old), c.heldDomains(c.next)
	c.out.Holds = health.Holds{}
	if len(c.next.Held) > 0 {
		c.out.Holds = health.HoldDomains(c.live.ForHealth(), c.next.Held)
	}
}

func (c *change) heldDomains(s *cluster.State) []string {
	returning := evacuation.Returning(c.old.Cluster)
	failed := c.live.Health.Where(func(name string, d health.Domain) bool {
		switch {
		case s.Terms[name].GiveUpWorkers:
			return false
		case c.old.Terms.KeepsWorkers(name) || slices.Contains(returning, name):
			// Workers that an evacuation has kept stay held until they are back.
			return d.State != health.Working || len(d.Absent) > 0
		}
		return d.State != health.Working && s.Layout.OnDomainFailure.Action != api.Ignore
	})
	return sets.List(sets.New(failed...).Insert(s.Terms.KeepingWorkers()...))
}

// holdPools counts the limits of each pool's health check over all its domains. Kept Machines have been made up for, and do not count.
func (c *change) holdPools() {
	for i := range c.next.Layout.WorkerPools {
		p := &c.next.Layout.WorkerPools[i]
		check := entries.HealthCheckOf(p.MachineDeployment.HealthCheck, c.next.WorkerClass(p.Class))
		if !entries.IsEnabled(check) || c.next.IsManualPool(p) {
			continue
		}
		var (
			machines []health.Machine
			size     int32
		)
		for _, e := range c.next.Entries() {
			if isActiveIn(e, p) {
				machines = append(machines, c.healthOf(e.Name)...)
				size += c.live.Entry(e).Asked()
			}
		}
		outOfRange := c.out.Holds.HoldPool(machines, entries.LimitsOf(check, size))
		if slices.ContainsFunc(machines, func(m health.Machine) bool { return m.HasNode && c.out.Holds[m.Name] == health.ForLimit }) {
			c.out.Limited = append(c.out.Limited, LimitedPool{Name: p.Name, OutOfRange: outOfRange})
		}
	}
}

// awaitsHolds reports whether an entry must keep its skip-remediation for now, because Machines that are to be held have no other.
func (c *change) awaitsHolds(name string) bool {
	return entries.SkipsRemediation(c.previous[name]) && slices.ContainsFunc(c.healthOf(name), c.out.Holds.Lacks)
}

func (c *change) healthOf(name string) (machines []health.Machine) {
	for _, m := range c.live.MachinesOf(name) {
		machines = append(machines, cluster.ForHealth(m))
	}
	return machines
}
