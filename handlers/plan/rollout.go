package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// noteRollout says in which order the pools' domains roll, and warns of the pools that roll in all of them together.
func (c *clusterPlan) noteRollout(old *outcome) {
	t := c.outcome.state()
	inTurn, together := sets.New(c.outcome.replacedDomains()...), map[string][]entries.Entry{}
	declared := entries.ByName(t.Entries())
	for _, change := range c.Changes {
		switch e := declared[change.Name]; {
		case change.Action != replaced || !change.Disruptive:
		case change.Kind == status.ControlPlane:
			c.AfterControlPlane = len(change.Causes) > 0 && change.DependsOnLive == ""
		case t.TakesTurns(e):
			inTurn.Insert(t.Domain(e))
		case entries.Pool(e) != "" && !t.HasGate(e):
			together[entries.Pool(e)] = append(together[entries.Pool(e)], e)
		}
	}
	c.AfterControlPlane = c.AfterControlPlane && len(inTurn) > 0
	c.turns = len(slices.DeleteFunc(inTurn.UnsortedList(), t.Layout.IsEvacuated))
	if len(inTurn) == 0 && t.Layout.SetsRollout() && slices.ContainsFunc(t.Entries(), t.TakesTurns) {
		inTurn.Insert(t.Layout.KnownDomains()...) // then it is the order of any later change
	}
	c.RolloutOrder = slices.DeleteFunc(slices.SortedFunc(maps.Keys(inTurn), rollout.Order(t.Layout.Rollout.Order).Compare), t.Layout.IsEvacuated)

	// Cluster API itself gives an upgrade to one MachineDeployment at a time, with whatever else has changed.
	isUpgrade := old != nil && old.state().Cluster.Spec.Topology.Version != t.Cluster.Spec.Topology.Version
	upgradesOneAtATime := isUpgrade && cluster.UsersConcurrency(t.Cluster, t.Cluster) == 1
	if old == nil || upgradesOneAtATime {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(together)) {
		c.warnOfRollingTogether(name, together[name])
	}
}

// replacedDomains lists the domains in whose turns a pool gives up the entries that it replaces.
func (o *outcome) replacedDomains() (domains []string) {
	for _, p := range o.moves {
		for _, e := range p.Entries {
			if e.AwaitsTurn {
				domains = append(domains, e.Domain)
			}
		}
	}
	return domains
}

func (c *clusterPlan) warnOfRollingTogether(name string, rolling []entries.Entry) {
	if len(rolling) < 2 {
		return
	}
	t := c.outcome.state()
	var (
		domains     []string
		down, total int32
	)
	for _, e := range rolling {
		size := t.Size(e).Bounds.Max
		domains, total = append(domains, t.Domain(e)), total+size
		down += min(size, entries.MaxUnavailable(entries.Strategy(e, t.WorkerClass(e.Class)).RollingUpdate.MaxUnavailable, size))
	}
	risk := "a bad change can take all of it"
	if down > 0 {
		risk = fmt.Sprintf("%d of %s can be down together, since maxUnavailable counts in each domain", down, words.Count(total, "Machine"))
	}
	c.warn("RollsTogether", "the pool %s rolls in %s together, so %s; to roll one domain at a time, remove the strategy AllAtOnce", name, words.List(domains), risk)
}

func (c *clusterPlan) rolloutOrder() string {
	var steps []string
	for _, domain := range c.RolloutOrder {
		steps = append(steps, status.DomainName(domain))
	}
	if len(steps) == 0 {
		return ""
	}
	heading := "The pools roll one domain at a time: "
	if c.AfterControlPlane {
		heading = "The pools roll one domain at a time, after the control plane: "
	}
	return refusal.Printable(heading+strings.Join(steps, ", then ")) + "\n" + c.timing()
}
