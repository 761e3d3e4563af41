package status

import (
	"maps"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/words"
)

// evacuationNotes words each evacuation.
func (r reporter) evacuationNotes() (notes []Note) {
	for _, domain := range slices.Sorted(maps.Keys(r.State.Terms)) {
		term := r.State.Terms[domain]
		notes = append(notes, waiting(Evacuated, "%s is %s", domain, Terms(term)))
		if term.Due(r.Now) {
			notes = append(notes, r.returnNote(domain, term))
		}
	}
	return notes
}

// Terms words an evacuation's terms, beginning with "evacuated".
func Terms(term evacuation.Term) string {
	text := "evacuated"
	if term.By == evacuation.ByFaultline {
		text += " by faultline"
	}
	if !term.Until.IsZero() {
		text += " until " + words.Time(term.Until)
	}
	if term.GiveUpWorkers {
		text += ", with its workers given up"
	} else {
		text += ", with its workers kept"
	}
	if term.Drain {
		text += " and drained"
	}
	if term.KeepControlPlane {
		text += " and the control plane left in place"
	}
	if term.Reason != "" {
		text += ": " + term.Reason
	}
	return text
}

// returnNote is for an evacuation that goes on although it is to end by itself.
func (r reporter) returnNote(domain string, term evacuation.Term) Note {
	if term.By == evacuation.ByFaultline {
		period := health.ReturnAfter(r.State.Layout.EvacuateAfter())
		return waiting(Evacuated, "the evacuation of %s ends once its workers have all been available for %s", domain, period)
	}
	message := "the time of the evacuation of " + domain + " is over, and it ends once the workers there have all been available for a minute"
	if !r.live.StuckAfter.Exceeded(term.Until, r.Now) {
		return moving(Returning, "%s", message)
	}
	message += "; if the domain works, end it by hand"
	for i := range r.live.Machines {
		m := &r.live.Machines[i]
		neverJoined := !m.Status.NodeRef.IsDefined() && r.live.IsOverdue(m)
		if neverJoined && m.Spec.FailureDomain == domain && !cluster.IsControlPlane(m) {
			message += ", or have the Machine " + m.Name + " made again"
			break
		}
	}
	return warning(ReturnStuck, "%s", message).run(r.State.EvacuateCommand(domain, "--undo"))
}

// undeclaredNotes tell of the evacuations that have outlived their domains.
func (r reporter) undeclaredNotes() (notes []Note) {
	for _, name := range r.State.Layout.Evacuated {
		if !slices.Contains(r.State.Layout.KnownDomains(), name) {
			notes = append(notes, warning(Placement, "%s is no longer declared but is still marked as evacuated, so a new domain of that name would stay empty", name).
				run(r.State.EvacuateCommand(name, "--undo")))
		}
	}
	return notes
}
