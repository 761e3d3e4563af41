package review

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
)

// waitsForWorkloads reports whether the engines are to wait for the workload cluster.
func (c *change) waitsForWorkloads() bool { return c.next.Layout.WaitsForWorkloads() && !c.Planned }

// checksVolumes reports whether a pool's entry gives up only Machines that may go. A manual one gives up
// those that the user has named, and an evacuation that is to give up the workers waits for nothing.
func (c *change) checksVolumes(e pool.EntryState) bool {
	return c.waitsForWorkloads() && !e.Manual && !c.next.Terms[e.Domain].GiveUpWorkers
}

// removalChecksVolumes is for an entry that has no share. In an evacuated domain that is kept, or else given up.
func (c *change) removalChecksVolumes(e pool.EntryState) bool {
	return c.checksVolumes(e) && !c.next.Layout.IsEvacuated(e.Domain)
}

// awaitsVolumes reports whether removing an entry could lose a local volume.
func (c *change) awaitsVolumes(e pool.EntryState) bool {
	return c.removalChecksVolumes(e) && c.live.Deployment(e.Name).Has(engine.Machine.MayLoseVolume)
}

// removalWaits asks about the Machines of the entries that a pool can do without, and lists what those wait for.
func (c *change) removalWaits(p poolInput, superfluous []string, at engine.Moment) (waits []engine.Wait) {
	for _, e := range p.stored {
		if slices.Contains(superfluous, e.Name) && c.removalChecksVolumes(e) {
			machines := c.live.Deployment(e.Name).Where(engine.Machine.Active)
			c.going, waits = append(c.going, machines...), append(waits, engine.VolumeWaits(e.Name, e.Domain, machines, at)...)
		}
	}
	return waits
}

// askWorkloadCluster gathers what the engines need to know into one question. Only the controller that answers it writes the answer.
func (c *change) askWorkloadCluster() {
	c.keepStored(marks.Workloads)
	c.keepCordons()
	if c.Mode != Advance {
		return
	}
	c.out.halted = c.isHalted()
	q := &c.out.Question
	if r := c.out.Rollout; r != nil && r.Check.When != "" {
		q.Check, c.going = r.Check, append(c.going, r.Going...)
		c.askAboutTurn(q)
	}
	if len(c.going) > 0 {
		q.Going = c.nodesOf(c.going)
	}
	q.Overdue = slices.ContainsFunc(c.out.Waits(), func(w engine.Wait) bool { return w.For == engine.WorkloadReport })
}

// keepCordons keeps the mark that has faultline lift its cordons. Where a missed write may have dropped that, the Nodes are looked at once.
func (c *change) keepCordons() {
	c.keepStored(marks.Cordons)
	lostMarks := c.missedWrite && evacuation.Overwrites(c.old.Cluster)
	if lostMarks && len(c.live.Machines) > 0 && workload.ProgressOf(c.object) == nil {
		marks.Set(c.object, marks.Cordons, new(workload.Progress).String())
	}
}

func (c *change) askAboutTurn(q *workload.Question) {
	if q.Check.When == rollout.DuringTurn {
		return
	}
	declared := entries.ByName(c.next.Entries())
	q.Nodes = c.live.NodesWhere(func(m *clusterv1.Machine) bool {
		e, stays := declared[cluster.EntryOf(m)]
		return stays && e.FailureDomain == q.Check.Domain && c.next.TakesTurns(e)
	})
	if q.Check.When == rollout.BeforeTurn {
		q.Removed = c.live.NodesWhere(func(m *clusterv1.Machine) bool {
			_, stays := declared[cluster.EntryOf(m)]
			return !stays && cluster.IsPooled(m) && m.Spec.FailureDomain == q.Check.Domain
		})
	}
	if isBetweenDomains := cluster.TurnOf(c.old.Cluster).UnderWay(); isBetweenDomains {
		q.Checks = c.next.Layout.Rollout.Checks
	}
}

// nodesOf returns the Nodes of those Machines that have one, by the Machines' names.
func (c *change) nodesOf(machines []engine.Machine) map[string]string {
	names, nodes := sets.New[string](), map[string]string{}
	for _, m := range machines {
		names.Insert(m.Name)
	}
	for i := range c.live.Machines {
		if m := &c.live.Machines[i]; names.Has(m.Name) && m.Status.NodeRef.IsDefined() {
			nodes[m.Name] = m.Status.NodeRef.Name
		}
	}
	return nodes
}

// keepStored gives an annotation its stored value, whatever the write has.
func (c *change) keepStored(key string) { marks.Set(c.object, key, c.old.Cluster.Annotations[key]) }
