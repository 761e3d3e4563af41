package prepare

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// keepUsersWord carries an approval through a write that lacks it, since no manifest holds it, and a pause through one that does not mean to end it.
func (c *change) keepUsersWord() {
	overwrites := metav1.HasAnnotation(c.old.Cluster.ObjectMeta, marks.Format) && evacuation.Overwrites(c.next.Cluster)
	if value, paused := c.old.Cluster.Annotations[marks.RolloutPaused]; paused && overwrites {
		metav1.SetMetaDataAnnotation(&c.next.Cluster.ObjectMeta, marks.RolloutPaused, value)
	}
	if approval, given := c.old.Cluster.Annotations[marks.Approved]; given && c.next.Cluster.Annotations[marks.Approved] == "" {
		metav1.SetMetaDataAnnotation(&c.next.Cluster.ObjectMeta, marks.Approved, approval)
	}
}

// roll takes the rollout a step further. It returns nil if no entry takes turns.
func (c *change) roll(turn rollout.Turn, at engine.Moment) *rollout.Result {
	members := c.members()
	if len(members) == 0 {
		return nil
	}
	policy := cluster.RolloutPolicy(c.next, turn)
	policy.ControlPlaneSince = c.controlPlaneOutdated()
	r := rollout.Step(policy, turn, members, at)
	return &r
}

// members lists the entries that take turns, and those that have just been given up in one.
func (c *change) members() (members []rollout.Entry) {
	for _, e := range c.next.Entries() {
		if c.next.TakesTurns(e) {
			members = append(members, rollout.Entry{Name: e.Name, Domain: e.FailureDomain, Role: c.role(e), Blocked: c.live.Blocked(e.Name), Deployment: c.deployment(e.Name)})
		}
	}
	declared := entries.ByName(c.next.Entries())
	for _, name := range slices.Sorted(maps.Keys(c.live.Machines)) {
		m := c.live.MachinesOf(name)[0]
		if _, stays := declared[name]; !stays && len(members) > 0 && m.Labels[api.PoolLabel] != "" {
			members = append(members, rollout.Entry{Name: name, Domain: m.Spec.FailureDomain, Role: rollout.Removed})
		}
	}
	return members
}

func (c *change) role(e entry) rollout.Role {
	slot, p := c.live.Entry(e), c.next.Layout.Pool(entries.Pool(e))
	switch {
	case !slot.HasNoShare():
		return rollout.Rolls
	case slot.Phase == pool.Kept || !c.goesInTurn(p, slot):
		return rollout.Leaves
	case slices.ContainsFunc(c.verdict.Pools, func(moving Pool) bool { return moving.Name == p.Name && moving.Step.TargetsAvailable }):
		return rollout.Superfluous
	}
	return rollout.Replaced
}

// isReplaced reports whether a pool makes up for a slot that is not its own entry for that domain, as after a replaces or a rename.
func isReplaced(p *api.WorkerPool, slot pool.EntryState) bool {
	return slot.Name != placement.EntryName(p, slot.Domain)
}

// goesInTurn reports whether a pool gives up a slot only in its domain's turn. An evacuation never waits for one.
func (c *change) goesInTurn(p *api.WorkerPool, slot pool.EntryState) bool {
	l := c.next.Layout
	return isReplaced(p, slot) && l.TakesTurns(p) && !slot.Manual && slot.Remaining() > 0 && !l.IsEvacuated(slot.Domain)
}

// awaitsTurn reports whether that turn is yet to come.
func (c *change) awaitsTurn(p *api.WorkerPool, slot pool.EntryState, at engine.Moment) bool {
	if !c.goesInTurn(p, slot) || c.write.LookAhead && at.Advance {
		return false
	}
	turn := cluster.TurnOf(c.old.Cluster)
	return !at.Advance || !turn.Rolls(slot.Domain) || cluster.RolloutPolicy(c.next, turn).Paused
}

// controlPlaneOutdated returns when the control plane's rollout last made progress, or zero if none of its Machines is outdated.
func (c *change) controlPlaneOutdated() (since time.Time) {
	members := c.write.Live.Members()
	i := slices.IndexFunc(members, cluster.IsOutdated)
	if i < 0 {
		return since
	}
	outdated, newest := conditions.GetLastTransitionTime(members[i], clusterv1.MachineUpToDateCondition).Time, members[len(members)-1].CreationTimestamp.Time
	return slices.MaxFunc([]time.Time{outdated, newest}, time.Time.Compare)
}
