package status

import (
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
)

// reconcileGrace is how long Cluster API may fail to reconcile a Cluster before that is worth a note.
const reconcileGrace = 30 * time.Second

// reporter words one survey of a Cluster that has a State.
type reporter struct {
	review.Survey
	live *cluster.Live
}

// Of returns a Cluster's table, with all its notes.
func Of(s review.Survey) Status {
	if s.State == nil {
		return Status{Notes: Notes(s)}
	}
	table := SubjectOf(s.Outcome).Table()
	table.Notes = Notes(s)
	if s.Pending && s.WriteFailure == nil {
		table.Notes = append(table.Notes, pendingNote(s))
	}
	return table
}

// Notes says what is moving, what holds that up, and what is wrong. A note has no count that
// changes along the way, since each new one is an Event.
func Notes(s review.Survey) []Note {
	verdict := append(OfRefusals(s.Refusals), OfWarnings(s.Warnings)...)
	if s.State == nil {
		return verdict
	}
	r := reporter{s, s.State.Live}
	progress := slices.Concat(r.poolNotes(), r.rolloutNotes(), r.entryNotes(), r.upgradeNotes(), r.deletionNotes())
	if r.State.IsPaused() && (len(progress) > 0 || s.Pending) {
		progress = append(progress, r.pausedNote())
	}
	return slices.Concat(r.writeNotes(), ControlPlaneNotes(s.ControlPlane, s.ControlPlaneObject, s.Rebalance),
		r.holdNotes(), progress, r.closedNotes(), r.evacuationNotes(), r.shiftNotes(), r.reconcileNotes(), r.undeclaredNotes(), verdict)
}

// timed words a wait that should end by itself before long. Once it has lasted too long it is stuck, and the note says since when and what to do.
type timed struct {
	message string
	// advice ends the message of a wait that is stuck. Before that it would read as a failure.
	advice  string
	command string
}

func (r reporter) timedNote(w engine.Wait, t timed, whileMoving, onceStuck Reason) Note {
	if r.IsStuck(w) {
		return warning(onceStuck, "%s%s (since %s)", t.message, t.advice, words.Time(w.Since)).run(t.command)
	}
	return moving(whileMoving, "%s", t.message)
}

func (r reporter) describeCluster() string {
	return r.State.Kubectl("describe", "cluster", r.Cluster.Name)
}

const unpausePatch = `{"spec":{"paused":false}}`

func (r reporter) pausedNote() Note {
	command := r.State.Kubectl("patch", "cluster", r.Cluster.Name, "--type=merge", "-p", unpausePatch)
	if annotations.HasPaused(r.Cluster) {
		command = r.State.Kubectl("annotate", "cluster", r.Cluster.Name, clusterv1.PausedAnnotation+"-")
	}
	return warning(Paused, "nothing moves while the Cluster is paused").run(command)
}

// writeNotes tell of a step that the API server keeps refusing.
func (r reporter) writeNotes() []Note {
	if r.WriteFailure == nil {
		return nil
	}
	return []Note{warning(WriteStuck, "%s (since %s)", r.WriteFailure.Message, words.Time(r.WriteFailure.LastTransitionTime.Time))}
}

func (r reporter) reconcileNotes() []Note {
	failure := cluster.ReconcileFailure(r.Cluster)
	if failure == nil || r.Now.Sub(failure.LastTransitionTime.Time) <= reconcileGrace {
		return nil
	}
	return []Note{warning(NotReconciled, "Cluster API changes no machine: %s", strings.ReplaceAll(failure.Message, "\n", "; "))}
}

// pendingNote is for a Cluster that admission would now store otherwise than it is.
func pendingNote(s review.Survey) Note {
	const behind = "the Cluster's entries are yet to be brought up to date"
	if s.IsPendingStuck() {
		return warning(PendingStuck, behind+"; check faultline's log, and that its webhook is installed")
	}
	return moving(Pending, behind)
}
