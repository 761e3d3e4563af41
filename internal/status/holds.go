package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// domainSilent is the reason of a note, and of the condition Settled.
const domainSilent = "DomainSilent"

// FailedDomains lists the domains that are silent, or held while some of their workers are not back, and that nobody has evacuated.
func (s Subject) FailedDomains() []string {
	return s.Health.Where(func(name string, d health.Domain) bool {
		failed := d.State == health.Silent || len(d.Absent) > 0
		return failed && slices.Contains(s.Topology.Held, name) && !s.Topology.Layout.IsEvacuated(name)
	})
}

// holdNotes say which workers the health checks pass over, and what the user can do. evacuationNotes speak for the evacuated domains.
func (s Subject) holdNotes(live cluster.Live, now time.Time) (notes []Note) {
	t := s.Topology
	for _, name := range t.Held {
		if !t.Layout.IsEvacuated(name) {
			notes = append(notes, s.holdNote(name, now))
		}
	}
	for _, e := range t.Entries() {
		if !t.TakesTurns(e) && !t.IsManual(e) && !entries.IsLeaving(e) && t.IsHeld(e) && live.CountOutdated(e.Name) > 0 {
			notes = append(notes, Note{Reason: "RolloutWaiting", Message: fmt.Sprintf("the outdated Machines of %s stay while %s is kept or held", e.Name, t.Domain(e))})
		}
	}
	for _, p := range s.Limited {
		note := Note{Reason: "RemediationLimited", Message: fmt.Sprintf("an unhealthy Machine of the pool %s waits for its remediation, since the pool has reached its maxInFlight", p.Name)}
		if p.OutOfRange {
			note.Warning, note.Message = true, fmt.Sprintf("no Machine of the pool %s is remediated, since the number of its unhealthy ones is outside its health check's triggerIf", p.Name)
		}
		notes = append(notes, note)
	}
	return notes
}

func (s Subject) holdNote(name string, now time.Time) Note {
	t, d := s.Topology, s.Health[name]
	switch {
	case d.State == health.Silent:
		note := Note{Reason: domainSilent, Warning: true,
			Message: fmt.Sprintf("no Node in %s has answered since %s, so health checks pass over its workers until they are back", name, stamp(d.SilentSince))}
		if !slices.Contains(t.Layout.KnownDomains(), name) {
			return note
		}
		if at := d.SilentSince.Add(t.Layout.EvacuateAfter()); t.Layout.OnDomainFailure.Action == api.Evacuate && at.After(now) {
			note.Message += "; faultline evacuates it at " + stamp(at) + ", if it is then the only one"
		}
		note.Message, note.Command = note.Message+"; to make up for them elsewhere, which deletes none, evacuate it", t.EvacuateCommand(name)
		return note
	case len(d.Absent) > 0:
		return Note{Reason: domainSilent, Warning: true, Command: t.Kubectl("describe", "machine", d.Absent[0]), Message: fmt.Sprintf(
			"health checks pass over the workers in %s until these are back: %s; if one never will be, delete its Machine, which loses the data on it", name, words.List(d.Absent))}
	}
	return Note{Reason: "DomainRecovering", Moving: true, Message: "the workers in " + name + " are back, and health checks pass over them until they have been available for a minute"}
}
