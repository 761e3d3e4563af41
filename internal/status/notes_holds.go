package status

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// FailedDomains lists the domains that are silent, or held while some of their workers are not back, and that nobody has evacuated.
func FailedDomains(s *cluster.State) []string {
	return s.Live.Health.Where(func(name string, d health.Domain) bool {
		failed := d.State == health.Silent || len(d.Absent) > 0
		return failed && slices.Contains(s.Held, name) && !s.Layout.IsEvacuated(name)
	})
}

// holdNotes say which workers the health checks skip, and what the user can do. evacuationNotes speak for the evacuated domains.
func (r reporter) holdNotes() (notes []Note) {
	s := r.State
	for _, name := range s.Held {
		if !s.Layout.IsEvacuated(name) {
			notes = append(notes, r.heldDomainNote(name))
		}
	}
	for _, name := range s.Layout.KnownDomains() {
		if alone := r.live.Health[name].Alone; alone != "" && !s.Layout.IsEvacuated(name) {
			notes = append(notes, warning(MachineSilent, "the Machine %s has stopped answering, and is the only one in %s, so it is not held and a health check may replace it; "+
				"if the domain is down, evacuate it, which keeps the Machine", alone, name).run(s.EvacuateCommand(name)))
		}
	}
	for _, e := range s.Entries() {
		wouldRollAtOnce := !s.TakesTurns(e) && !s.IsManual(e) && !entries.IsLeaving(e)
		if wouldRollAtOnce && s.IsHeld(e) && r.live.CountOutdated(e.Name) > 0 {
			notes = append(notes, waiting(RolloutWaiting, "the outdated Machines of %s stay while %s is kept or held", e.Name, s.Domain(e)))
		}
	}
	for _, p := range r.Limited {
		note := waiting(RemediationLimited, "an unhealthy Machine of the pool %s waits for its remediation, since the pool has reached its maxInFlight", p.Name)
		if p.OutOfRange {
			note = warning(RemediationLimited, "no Machine of the pool %s is remediated, since the number of its unhealthy ones is outside its health check's triggerIf", p.Name)
		}
		notes = append(notes, note)
	}
	return notes
}

func (r reporter) heldDomainNote(name string) Note {
	switch d := r.live.Health[name]; {
	case d.State == health.Silent:
		return r.silentDomainNote(name, d.SilentSince)
	case len(d.Absent) > 0:
		return warning(DomainSilent, "health checks pass over the workers in %s until these are back: %s; if one never will be, delete its Machine, which loses the data on it",
			name, words.List(d.Absent)).run(r.State.Kubectl("describe", "machine", d.Absent[0]))
	}
	return moving(DomainRecovering, "the workers in %s are back, and health checks pass over them until they have been available for a minute", name)
}

func (r reporter) silentDomainNote(name string, since time.Time) Note {
	l := r.State.Layout
	note := warning(DomainSilent, "no Node in %s has answered since %s, so health checks pass over its workers until they are back", name, words.Time(since))
	if !slices.Contains(l.KnownDomains(), name) {
		return note
	}
	if at := since.Add(l.EvacuateAfter()); l.OnDomainFailure.Action == api.Evacuate && at.After(r.Now) {
		note.Message += "; faultline evacuates it at " + words.Time(at) + ", if it is then the only one"
	}
	note.Message += "; to make up for them elsewhere, which deletes none, evacuate it"
	return note.run(r.State.EvacuateCommand(name))
}
