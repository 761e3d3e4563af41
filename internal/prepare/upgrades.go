package prepare

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
)

// shareUpgradeTurns keeps a MachineDeployment that will not finish its upgrade soon from holding up the others.
func (c *change) shareUpgradeTurns() {
	turns := cluster.UpgradeTurnsOf(c.old.Cluster)
	if c.write.Advance || c.edited {
		turns = shareTurns(upgradeSituation{
			Topology: c.next, All: c.write.Live, Live: c.live, Own: cluster.UsersConcurrency(c.next.Cluster, c.old.Cluster), Now: c.write.Now,
			MoveWaits: slices.ContainsFunc(c.verdict.Pools, func(p Pool) bool {
				return slices.ContainsFunc(p.Step.Waits, func(w engine.Wait) bool { return w.For == engine.UpgradeTurn })
			}),
		})
	}
	if r := c.verdict.Rollout; r != nil && len(c.next.Cluster.Spec.Topology.Workers.MachinePools) > 0 && (turns.Extra > 0 || c.next.Layout.SetsRollout()) {
		c.warn("MachinePools are not gated, and they upgrade together while faultline has raised the Cluster's upgrade-concurrency")
	}
	cluster.StoreUpgradeTurns(c.next.Cluster, c.old.Cluster, turns)
}
