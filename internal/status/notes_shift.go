package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/workload"
)

// shiftNotes say how far the cordon and the drain of the evacuated Nodes have come.
func (r reporter) shiftNotes() (notes []Note) {
	shift, progress := r.Shift(), workload.ProgressOf(r.Cluster)
	if shift == nil || progress == nil {
		return nil
	}
	for _, f := range progress.Findings {
		notes = append(notes, r.drainNote(f, progress.Since))
	}
	step := "drain the evacuated Nodes"
	if len(shift.Cordon) == 0 {
		step = "uncordon the Nodes that were evacuated"
	} else if len(shift.Drain) == 0 {
		step = "cordon the evacuated Nodes"
	}
	switch wasNeverMeantTo := !progress.MayHaveCordons && len(shift.Drain) == 0; {
	case progress.HasFinished(*shift) || wasNeverMeantTo:
	case progress.Unseen != "" && r.isWorthTelling(progress.Unseen, progress.Since):
		notes = append(notes, warning(NotShifted, "faultline is yet to %s, since %s", step, r.whyUnseen(progress.Unseen)))
	case !slices.ContainsFunc(notes, func(n Note) bool { return n.Reason != NotShifted }):
		notes = append(notes, moving(Shifting, "faultline is about to %s", step))
	}
	return notes
}

func (r reporter) drainNote(f workload.Finding, since time.Time) Note {
	t := timed{message: "the drain waits for " + podOf(f) + " to leave", command: r.State.WorkloadKubectl("-n", f.Namespace, "describe", "pod", f.Pod)}
	switch f.Problem {
	case workload.NoController:
		return warning(NotShifted, "the drain leaves %s where it is, since no controller would create it again", podOf(f))
	case workload.BudgetRefuses:
		t = timed{message: fmt.Sprintf("the drain waits, since %s allows no eviction of the Pod %s", objectOf(f), f.Pod), command: r.describeBudget(f)}
	}
	return r.timedNote(engine.Wait{Since: since}, t, Shifting, ShiftStuck)
}

func (r reporter) describeBudget(f workload.Finding) string {
	return r.State.WorkloadKubectl("-n", f.Namespace, "describe", "poddisruptionbudget", f.Name)
}

// IsShifting reports whether a cordon, a drain or their end is under way. One that cannot reach the workload cluster is not.
func IsShifting(s review.Survey) bool {
	shift := s.Shift()
	isYetToStart := shift != nil && len(shift.Drain) > 0 && workload.ProgressOf(s.Cluster) == nil
	return isYetToStart || slices.ContainsFunc(reporter{s, s.State.Live}.shiftNotes(), func(n Note) bool { return n.Reason != NotShifted })
}
