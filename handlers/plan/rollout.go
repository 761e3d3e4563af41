package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/internal/upgrade"
	"github.com/capi-faultline/faultline/internal/words"
)

// noteRollout says in which order the pools' domains roll, or warns that they roll together.
func (c *clusterPlan) noteRollout(old *outcome) {
	t := c.outcome.topology()
	declared, byPool, all := entries.ByName(t.Entries()), map[string][]string{}, sets.New[string]()
	for _, change := range c.Changes {
		e := declared[change.Name]
		if change.Action == replaced && change.Disruptive && entries.Pool(e) != "" && !t.OwnOnDelete(e) {
			byPool[entries.Pool(e)] = append(byPool[entries.Pool(e)], t.Domain(e))
			all.Insert(t.Domain(e))
		}
	}
	if rollout.Gated(t.Layout) {
		if len(all) == 0 {
			all.Insert(t.Layout.KnownDomains()...) // then it is the order of any later change
		}
		c.RolloutOrder = slices.DeleteFunc(slices.SortedFunc(maps.Keys(all), rollout.PolicyOf(t, pool.Turn{}).Compare), t.Layout.IsEvacuated)
		return
	}
	// Cluster API itself gives an upgrade to one MachineDeployment at a time, with whatever else has changed.
	if old == nil || old.topology().Cluster.Spec.Topology.Version != t.Cluster.Spec.Topology.Version && upgrade.Own(t.Cluster, t.Cluster) == 1 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(byPool)) {
		if domains := byPool[name]; len(domains) > 1 {
			c.note("RollsTogether", "the pool %s rolls in %s together, so a bad change can take all of it; "+
				"to roll one domain at a time, set placement.rollout.strategy to OneDomainAtATime", name, words.List(domains))
		}
	}
}

func (c *clusterPlan) rolloutOrder() string {
	if len(c.RolloutOrder) == 0 {
		return ""
	}
	return refusal.Printable("The pools roll one domain at a time: "+strings.Join(c.RolloutOrder, ", then ")) + "\n"
}
