package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/pkg/api"
)

// editSchedule takes the edits window, freeze and after. With no argument, each removes its field.
func editSchedule(r *api.Rollout, verb string, args []string) {
	switch {
	case len(args) == 0 && verb == "window":
		r.Windows = nil
	case len(args) == 0 && verb == "freeze":
		r.Freezes = nil
	case len(args) == 0:
		r.After = nil
	case verb == "window":
		hour, minute, _ := strings.Cut(args[0], ":")
		r.Windows = append(slices.Clip(r.Windows), api.RolloutWindow{Schedule: minute + " " + hour + " * * *", Duration: args[1], TimeZone: strings.Join(args[2:], "")})
	case verb == "freeze":
		r.Freezes = append(slices.Clip(r.Freezes), api.RolloutFreeze{From: timeOf(args[0]).Format(time.RFC3339), Until: timeOf(args[1]).Format(time.RFC3339)})
	default:
		r.After = &api.RolloutAfter{Selector: api.ClusterSelector{MatchLabels: map[string]string{"env": stagingName}}, SoakSeconds: number(args[0])}
	}
}

// timeOf reads a time, or a duration from now.
func timeOf(text string) time.Time {
	if d, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(d).UTC()
	}
	t, err := time.Parse(time.RFC3339, text)
	utilruntime.Must(err)
	return t
}

// isFrozen and isInWindow judge a time without faultline's own code, from the clock on the wall.
func isFrozen(r api.Rollout, at time.Time) bool {
	return slices.ContainsFunc(r.Freezes, func(f api.RolloutFreeze) bool { return !at.Before(timeOf(f.From)) && at.Before(timeOf(f.Until)) })
}

func isInWindow(r api.Rollout, at time.Time) bool {
	return len(r.Windows) == 0 || slices.ContainsFunc(r.Windows, func(w api.RolloutWindow) bool {
		zone, err := time.LoadLocation(w.TimeZone)
		utilruntime.Must(err)
		fields, earliest := strings.Fields(w.Schedule), at.Add(-time.Until(timeOf(w.Duration)))
		for start := at.Truncate(time.Minute); start.After(earliest); start = start.Add(-time.Minute) {
			if hour, minute, _ := start.In(zone).Clock(); int32(minute) == number(fields[0]) && int32(hour) == number(fields[1]) {
				return true
			}
		}
		return false
	})
}

// checkStart is for a write of the Cluster. No turn starts in a freeze, outside a window unless that is approved, or before staging has had the image.
func (w *World) checkStart(before, after *clusterv1.Cluster) {
	if before == nil {
		return
	}
	was, turn, r, now := cluster.TurnOf(before), cluster.TurnOf(after), w.manifest.placement.Rollout, time.Now()
	if turn.Stage != rollout.Rolling || was.Rolls(turn.Domain) {
		return
	}
	switch s := w.staging; {
	case isFrozen(r, now):
		w.failf("the turn of %s starts in a freeze", turn.Domain)
	case !isInWindow(r, now) && !w.urgent:
		w.failf("the turn of %s starts outside a window, at %s", turn.Domain, now)
	case r.After == nil || was.UnderWay() && was.Stage != rollout.Retrying && (w.staging.tried == w.rolledImage(turn.Domain) || !w.isOutdatedIn(turn.Domain)):
	case s.runs != w.rolledImage(turn.Domain) && s.runs != w.image || s.rolling:
		w.failf("the turn of %s starts before staging runs %s", turn.Domain, w.image)
	case now.Sub(s.since) < time.Duration(r.After.SoakSeconds)*time.Second:
		w.failf("the turn of %s starts before staging has soaked", turn.Domain)
	}
	w.urgent, w.staging.tried = false, w.rolledImage(turn.Domain)
	w.starts = append(w.starts, turn.Domain+"@"+now.UTC().Format("01-02T15:04"))
}

// rolledImage is the image that a domain's turn would give its first pool.
func (w *World) rolledImage(domain string) string {
	for _, d := range w.deployments {
		if d.domain() == domain && d.owner != "" && d.outdated() {
			return w.images[d.object.Spec.Template.Spec.InfrastructureRef.Name]
		}
	}
	return w.staging.runs
}

func (w *World) isOutdatedIn(domain string) bool {
	return slices.ContainsFunc(w.deployments, func(d *deployment) bool { return d.domain() == domain && d.owner != "" && d.outdated() })
}

// Starts lists the turns that have started, each with its time in UTC.
func (w *World) Starts() string { return strings.Join(w.starts, " ") }

// idle lets time pass, in which the controller is called only when it has asked for that.
func (w *World) idle(until time.Time) {
	for w.wakes = 0; w.failure == nil; w.wakes++ {
		if w.settle(); !w.requeued || w.wakeAt.After(until) {
			break
		}
		<-time.After(time.Until(w.wakeAt))
		w.reconcile(true)
	}
	<-time.After(time.Until(until))
}

// Wakes counts how often the controller has asked to be called during the last idle.
func (w *World) Wakes() int { return w.wakes }

// awaitOpening lets time pass until the schedule is open.
func (w *World) awaitOpening() {
	const step = 30 * time.Minute // every window in a script starts on the hour or the half
	r, at := w.manifest.placement.Rollout, time.Now()
	for isFrozen(r, at) || !isInWindow(r, at) {
		at = at.Add(step).Truncate(step)
	}
	<-time.After(time.Until(at))
}

const stagingName = "staging"

// stagingCluster has one Machine, and shares the ClusterClass. It is as far behind as a Cluster can be: Cluster API
// reconciles it only when its own spec changes.
type stagingCluster struct {
	object *clusterv1.Cluster
	// runs is the image of its Machine, since when. rolling says that Cluster API has found that outdated.
	runs    string
	since   time.Time
	rolling bool
	// held says that its rollout does not end.
	held bool
	// tried is the image with which the other Cluster's last turn has started.
	tried string
}

func newStaging(image string) stagingCluster {
	object := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: stagingName, ResourceVersion: "0", Labels: map[string]string{"env": stagingName}}}
	object.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: ours}, Version: "v1.35.0"}
	return stagingCluster{object: object, runs: image, since: time.Now()}
}

func (s stagingCluster) machine() clusterv1.Machine {
	since := metav1.NewTime(s.since)
	m := clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: stagingName, CreationTimestamp: since}}
	m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionTrue, LastTransitionTime: since}}
	if s.rolling {
		m.Status.Conditions = append(m.Status.Conditions, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNotUpToDateReason})
	}
	return m
}

// askStaging takes the controller's write to it.
func (w *World) askStaging(patch []byte) error {
	next, isCurrent := merged(w.staging.object, w.staging.object.ResourceVersion, patch)
	if !isCurrent {
		return conflict(w.staging.object)
	}
	next.Generation++
	next.ResourceVersion = fmt.Sprint(next.Generation)
	w.staging.object, w.cache.dirty = next, true
	w.changes++
	return nil
}

// reconcileStaging takes one step of Cluster API's there. A bad image never gets through.
func (w *World) reconcileStaging() {
	switch s := &w.staging; {
	case !cluster.IsSeen(s.object):
		s.object, s.rolling = s.object.DeepCopy(), s.runs != w.image
		s.object.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue, ObservedGeneration: s.object.Generation}}
	case s.rolling && !s.held && w.image != badImage:
		s.runs, s.since, s.rolling = w.image, time.Now(), false
	default:
		return
	}
	w.cache.dirty = true
	w.changes++
}
