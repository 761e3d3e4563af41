package review

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// today is the time by which the schedule is read.
func (c *change) today() time.Time { return cmp.Or(c.Today, c.Now) }

// readSchedule also removes a pause that has ended by itself.
func (c *change) readSchedule() {
	c.carryOverRolloutMarks()
	if c.Mode == Advance && !cluster.PauseOf(c.object).Lasts(c.today()) {
		marks.Set(c.object, marks.RolloutPaused, "")
	}
	if !c.LookAhead {
		c.schedule = c.next.Schedule()
		c.next.Closure = c.schedule.At(c.today())
	}
}

// reachesControlPlane returns the field by which a write is sure to roll the control plane, or nil.
func (c *change) reachesControlPlane() (path *field.Path, what string) {
	switch was, is := c.old.Layout.Class, c.next.Layout.Class; {
	case c.isNew():
		return nil, ""
	case c.old.Cluster.Spec.Topology.Version != c.object.Spec.Topology.Version:
		return field.NewPath("spec", "topology", "version"), "version"
	case was.Name != is.Name:
		return c.next.Layout.ClassPath(), "control-plane class"
	}
	return nil, ""
}

// checkFreeze refuses what would roll the control plane, since nothing could hold that back afterwards.
func (c *change) checkFreeze() {
	path, what := c.reachesControlPlane()
	if path == nil || c.Inherited {
		return
	}
	if thaw := c.next.Schedule().FreezeEnd(c.today()); !thaw.IsZero() {
		c.refuse(refusal.Frozen.Forbidden(path, "a new %s rolls the control plane at once, and a freeze lasts until %s; "+
			"wait until then, or shorten the freeze in placement.rollout.freezes", what, words.Time(thaw)))
	}
}

// forecastSchedule tells whoever edits the topology what waits, and what does not.
func (c *change) forecastSchedule() (lines []string) {
	if c.next.Closure.IsClosed() && !equality.Semantic.DeepEqual(c.old.Cluster.Spec.Topology, c.cluster.Spec.Topology) {
		lines = append(lines, ClosedLine(c.next))
	}
	was, is := c.old.Cluster.Spec.Topology, c.object.Spec.Topology
	switch path, what := c.reachesControlPlane(); {
	case ControlPlaneGoesAhead(c.next) == "":
	case path != nil:
		lines = append(lines, fmt.Sprintf("with the new %s, %s", what, ControlPlaneGoesAhead(c.next)))
	case was.ClassRef != is.ClassRef, !was.ControlPlane.Rollout.After.Equal(&is.ControlPlane.Rollout.After):
		lines = append(lines, "if this edit reaches it, "+ControlPlaneGoesAhead(c.next))
	}
	return lines
}

// ClosedLine words a closed schedule.
func ClosedLine(s *cluster.State) string {
	return "no turn, deletion of a move or rebalancing starts " + cluster.NextStart(s.Closure)
}

// ControlPlaneGoesAhead is the warning for a change that reaches the control plane while the workers wait. It is "" if they do not.
func ControlPlaneGoesAhead(s *cluster.State) string {
	const ahead = "the control plane rolls at once, because Cluster API cannot hold it back, although "
	switch {
	case s.Closure.IsClosed():
		return ahead + cluster.WhyClosed(s.Closure)
	case s.Layout.Rollout.After != nil:
		return ahead + "the workers wait for the Clusters in rollout.after"
	}
	return ""
}
