package status

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/health"
)

const evacuated = "Evacuated"

// evacuationNotes words each evacuation.
func (s Subject) evacuationNotes(now time.Time) (notes []Note) {
	terms := evacuation.TermsOf(s.Topology.Cluster)
	for _, domain := range slices.Sorted(maps.Keys(terms)) {
		notes = append(notes, Note{Reason: evacuated, Message: domain + " is " + Terms(terms[domain])})
		if terms[domain].Due(now) {
			notes = append(notes, s.returnNote(domain, terms[domain], now))
		}
	}
	return notes
}

// Terms words an evacuation's terms, beginning with "evacuated".
func Terms(term evacuation.Term) string {
	var text strings.Builder
	if text.WriteString("evacuated"); term.By == evacuation.ByFaultline {
		text.WriteString(" by faultline")
	}
	if !term.Until.IsZero() {
		text.WriteString(" until " + stamp(term.Until))
	}
	if term.GiveUpWorkers {
		text.WriteString(", with its workers given up")
	} else {
		text.WriteString(", with its workers kept")
	}
	if term.KeepControlPlane {
		text.WriteString(" and the control plane left in place")
	}
	if term.Reason != "" {
		text.WriteString(": " + term.Reason)
	}
	return text.String()
}

// returnNote is for an evacuation that goes on although it is to end by itself.
func (s Subject) returnNote(domain string, term evacuation.Term, now time.Time) Note {
	if term.By == evacuation.ByFaultline {
		period := health.ReturnAfter(s.Topology.Layout.EvacuateAfter())
		return Note{Reason: evacuated, Message: fmt.Sprintf("the evacuation of %s ends once its workers have all been available for %s", domain, period)}
	}
	message := "the time of the evacuation of " + domain + " is over, and it ends once the workers there have all been available for a minute"
	if !s.Patience.Exceeded(term.Until, now) {
		return Note{Reason: "Returning", Moving: true, Message: message}
	}
	note := Note{Reason: "ReturnStuck", Warning: true, Command: s.Topology.EvacuateCommand(domain, "--undo"), Message: message + "; if the domain works, end it by hand"}
	failed := slices.IndexFunc(s.Live.Machines, func(m clusterv1.Machine) bool {
		return m.Spec.FailureDomain == domain && !m.Status.NodeRef.IsDefined() && !cluster.IsControlPlane(&m) && cluster.Overdue(s.Patience, &m, now)
	})
	if failed >= 0 {
		note.Message = fmt.Sprintf("%s, or have the Machine %s made again", note.Message, s.Live.Machines[failed].Name)
	}
	return note
}
