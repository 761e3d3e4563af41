package prepare

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/upgrade"
)

// shareUpgradeTurns keeps a MachineDeployment that will not finish its upgrade from holding up the others.
func (c *change) shareUpgradeTurns() {
	moveWaits := slices.ContainsFunc(c.verdict.Pools, func(p Pool) bool {
		return slices.ContainsFunc(p.Step.Waits, func(w pool.Wait) bool { return w.For == pool.UpgradeTurn })
	})
	extra := upgrade.Extra(c.old.Cluster)
	if c.write.Advance || c.edited() {
		extra = upgrade.Stalled(c.next, c.write.Live, c.live, moveWaits, c.write.Now)
	}
	upgrade.Raise(c.next.Cluster, c.old.Cluster, extra)
}
