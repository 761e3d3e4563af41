package controlplane

import "time"

// Marks are all that faultline writes on a control plane.
type Marks struct {
	// After is its rollout.after, whoever has set it.
	After time.Time
	// Domains are those that it is being spread over. They stay after a replacement that did not help.
	Domains     string
	Replacement Replacement
}

// Replacement is what must be remembered while one member is replaced. The zero value is none.
type Replacement struct {
	Phase   Phase  `json:"phase"`
	Machine string `json:"machine,omitempty"`
	// Since is when the phase began.
	Since time.Time `json:"since,omitzero"`
	// After is the rollout.after that faultline has set, and Previous the one to put back.
	After    time.Time `json:"after,omitzero"`
	Previous time.Time `json:"previous,omitzero"`
	// Distance is how far from balance the control plane was. It is 0 once the domains or their Settings have changed.
	Distance int    `json:"distance,omitempty"`
	Settings string `json:"settings,omitempty"`
}

// Phase is how far the replacement of one member has come.
type Phase string

const (
	// Queued is ready to start, once the Fleet gives it a turn.
	Queued Phase = "Queued"
	// Surging has marked a Machine and set rollout.after, and waits for the control plane to add a Machine. Where an extra
	// replica stands in for rollout.after, that Machine must also be available.
	Surging Phase = "Surging"
	// Withdrawing has taken rollout.after back before a Machine was added. The control plane may have read it already, and
	// still add one. So the Machine stays marked until the control plane has seen that rollout.after is gone.
	Withdrawing Phase = "Withdrawing"
	// Removing has taken rollout.after back, and waits for the marked Machine to go.
	Removing Phase = "Removing"
)

// cleared returns the marks with nothing of faultline's left. A rollout.after that someone else has set stays.
func (m Marks) cleared() Marks {
	if r := m.Replacement; r.Phase == Surging && m.After.Equal(r.After) {
		return Marks{After: r.Previous}
	}
	return Marks{After: m.After}
}

// afterSurge takes rollout.after back, and puts the replacement into a later phase.
func (m Marks) afterSurge(phase Phase, now time.Time) Marks {
	r := Replacement{Phase: phase, Machine: m.Replacement.Machine, Since: now, Distance: m.Replacement.Distance, Settings: m.Replacement.Settings}
	return Marks{After: m.cleared().After, Domains: m.Domains, Replacement: r}
}

// Abandon returns the next marks of a control plane that faultline no longer looks after. Its members must have been counted after it was read.
func (o *Object) Abandon(members int, now time.Time) Marks {
	r := o.Marks.Replacement
	maySurge := r.Phase == Withdrawing && !o.Observed
	hasSurged := r.Machine != "" && members > int(o.Replicas)
	switch {
	case r.Phase == Surging:
		return o.Marks.afterSurge(Withdrawing, now)
	case maySurge || hasSurged:
		return o.Marks // without the mark, the control plane would remove another member
	}
	return o.Marks.cleared()
}
