package review

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// stepRollout takes the rollout one step through its engine. It returns nil if no entry takes turns.
func (c *change) stepRollout(ctx context.Context, turn rollout.Turn, at engine.Moment) *rollout.Result {
	var list []rollout.Entry
	for _, e := range c.next.Entries() {
		if c.next.TakesTurns(e) {
			list = append(list, rollout.Entry{
				Name: e.Name, Domain: e.FailureDomain, Role: c.roleInRollout(e), Blocked: c.live.Blocked(e.Name), Deployment: c.live.Deployment(e.Name),
			})
		}
	}
	if len(list) == 0 {
		marks.Set(c.object, marks.Change, "")
		return nil
	}
	// A turn also lasts while the Machines go of an entry that it has removed.
	declared := entries.ByName(c.next.Entries())
	for _, name := range c.live.EntriesWithMachines() {
		oldest := c.live.MachinesOf(name)[0]
		if _, stays := declared[name]; !stays && cluster.IsPooled(oldest) {
			list = append(list, rollout.Entry{Name: name, Domain: oldest.Spec.FailureDomain, Role: rollout.Removed})
		}
	}
	policy := c.next.RolloutPolicy()
	policy.WaitsForWorkloads, policy.Staging = c.waitsForWorkloads(), c.decideStaging(ctx, list)
	return new(rollout.Step(policy, turn, list, at))
}

func (c *change) roleInRollout(e entry) rollout.Role {
	state, p := c.live.Entry(e), c.next.PoolOf(e)
	switch {
	case !state.HasNoShare():
		return rollout.Rolls
	case state.Phase == pool.Kept || !c.goesInTurn(p, state):
		return rollout.Leaves
	case slices.ContainsFunc(c.out.Pools, func(moving Pool) bool { return moving.Name == p.Name && moving.TargetsAvailable }):
		return rollout.Superfluous
	}
	return rollout.Replaced
}

// goesInTurn reports whether a pool gives up an entry only in its domain's turn. An evacuation never waits for one.
func (c *change) goesInTurn(p *api.WorkerPool, e pool.EntryState) bool {
	l := c.next.Layout
	if !isReplaced(p, e) || e.Remaining() == 0 {
		return false
	}
	return l.TakesTurns(p) && !e.Manual && !l.IsEvacuated(e.Domain)
}

// awaitsTurn reports whether that turn is yet to come.
func (c *change) awaitsTurn(p *api.WorkerPool, e pool.EntryState, at engine.Moment) bool {
	switch {
	case !c.goesInTurn(p, e):
		return false
	case !at.Advance:
		return true
	case c.LookAhead:
		return false
	}
	return !cluster.TurnOf(c.old.Cluster).Rolls(e.Domain) || c.next.Closure.Cause == schedule.Paused
}

// awaitsSchedule reports whether an entry that has no share stays because the schedule is closed. Nothing waits for
// that in an evacuated or held domain, nor where only Machines go that the user has named.
func (c *change) awaitsSchedule(p *api.WorkerPool, e pool.EntryState) bool {
	isUrgent := c.next.Layout.IsEvacuated(e.Domain) || slices.Contains(c.keptDomains(), e.Domain)
	return c.next.Closure.IsClosed() && !isUrgent && !e.Manual && e.Remaining() > 0 && !c.goesInTurn(p, e)
}

// carryOverRolloutMarks keeps an approval through a write that lacks it, and a pause through one that does not mean to end it.
func (c *change) carryOverRolloutMarks() {
	c.carryOver(marks.Approved)
	c.keepStored(marks.Change)
	if asked := cluster.AskedAt(c.old.Cluster); cluster.AskedAt(c.object).Before(asked) {
		cluster.SetAskedAt(c.object, asked)
	}
	replacesAnnotations := metav1.HasAnnotation(c.old.Cluster.ObjectMeta, marks.Format) && evacuation.Overwrites(c.object)
	if value, paused := c.old.Cluster.Annotations[marks.RolloutPaused]; paused && replacesAnnotations {
		metav1.SetMetaDataAnnotation(&c.object.ObjectMeta, marks.RolloutPaused, value)
	}
}
