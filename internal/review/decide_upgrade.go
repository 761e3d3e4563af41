package review

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
)

// decideUpgradeSlots keeps a Kubernetes upgrade from hanging. Cluster API upgrades as many MachineDeployments at a time as the
// Cluster's upgrade-concurrency says, and one that waits for a slot creates no Machine. So a MachineDeployment that will not
// finish its upgrade soon gets a slot of its own.
func (c *change) decideUpgradeSlots() {
	slots := cluster.UpgradeSlotsOf(c.old.Cluster)
	if c.takesStep() {
		slots = c.upgradeSlots()
	}
	hasMachinePools := len(c.object.Spec.Topology.Workers.MachinePools) > 0
	if c.out.Rollout != nil && hasMachinePools && (slots.Extra > 0 || c.next.Layout.SetsRollout()) {
		c.warn("MachinePools are not gated, and they upgrade together while faultline has raised the Cluster's upgrade-concurrency")
	}
	cluster.StoreUpgradeSlots(c.object, c.old.Cluster, slots)
}

// upgradeSlots gives an extra slot to each MachineDeployment that the others must not wait for. Those that have a gate
// all get one, so they get the version together and leave the order to the gates.
func (c *change) upgradeSlots() (slots cluster.UpgradeSlots) {
	list := c.next.Entries()
	if !slices.ContainsFunc(list, func(e entry) bool { return c.live.AwaitsUpgrade(e.Name) }) {
		return slots
	}
	declared, anyGated := entries.ByName(list), false
	usersSlotsLeft := cluster.UsersConcurrency(c.object, c.old.Cluster)
	for i := range c.live.Deployments {
		md := &c.live.Deployments[i]
		name := cluster.EntryOf(md)
		isUpgrading := name != "" && c.live.IsUpgrading(md)
		switch {
		case c.next.HasGate(declared[name]) && (isUpgrading || c.live.AwaitsUpgrade(name)):
			slots.Extra++
			anyGated = true
		case isUpgrading && c.isUpgradeStalled(md, declared[name]):
			slots.Extra++
		case isUpgrading:
			usersSlotsLeft--
		}
	}
	if !anyGated {
		return slots
	}
	// Entries that have no gate must not take the extra slots, so they are deferred beyond the user's own concurrency.
	deferredByUser := entries.Deferred(list)
	for _, e := range list {
		awaitsSlot := c.live.AwaitsUpgrade(e.Name) && !deferredByUser.Has(e.Name) && !c.live.IsUpgrading(c.live.DeploymentOf(e.Name))
		if !awaitsSlot || c.next.HasGate(e) {
			continue
		}
		if usersSlotsLeft <= 0 {
			slots.Deferred = append(slots.Deferred, e.Name)
		}
		usersSlotsLeft--
	}
	return slots
}

// isUpgradeStalled reports whether a MachineDeployment that is upgrading is not worth waiting for. e is zero if its entry has gone.
func (c *change) isUpgradeStalled(md *clusterv1.MachineDeployment, e entry) bool {
	isGoing := e.Name == "" || entries.IsLeaving(e) || !md.DeletionTimestamp.IsZero()
	evacuated := c.next.Layout.IsEvacuated(c.next.Domain(e))
	if isGoing || c.next.IsHeld(e) || evacuated && entries.Pool(e) != "" {
		return true
	}
	machines := c.live.MachinesOf(e.Name)
	isFailing := cluster.CountAvailable(machines) == 0 || slices.ContainsFunc(machines, c.live.IsOverdue)
	return isFailing && (evacuated || c.moveAwaitsUpgrade())
}

func (c *change) moveAwaitsUpgrade() bool {
	return slices.ContainsFunc(c.out.Pools, func(p Pool) bool {
		return slices.ContainsFunc(p.Waits, func(w engine.Wait) bool { return w.For == engine.UpgradeSlot })
	})
}
