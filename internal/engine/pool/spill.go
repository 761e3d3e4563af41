package pool

import (
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Spill is what spill-over has to remember of an entry. It is zero while no domain is short.
type Spill struct {
	// Short is when the domain began to fail to provide Machines that have not spilled yet, and Had is how many
	// it had available then. It is a count that runs the clock, so a Machine that is replaced does not reset it.
	Short time.Time `json:"short,omitzero"`
	Had   int32     `json:"had,omitempty"`
	// Spilled counts the domain's Machines that are created elsewhere, Since that time.
	Spilled int32     `json:"spilled,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Extra counts the Machines that this domain creates for others. Under the autoscaler they come on top of Base.
	Extra int32 `json:"extra,omitempty"`
	Base  int32 `json:"base,omitempty"`
}

// spillState is one domain's share of a pool, with the Machines that it gives to or takes from other domains.
type spillState struct {
	share  Share
	stored EntryState
	next   Spill
	// own is the number of Machines that the domain is to provide for itself, and missing how many of them it does not.
	own, missing int32
	// due says that it has been short for so long that the missing Machines spill now.
	due bool
}

// spillOver returns the shares with the Machines that have spilled between them. Machines spill only in the controller's step, and return in any.
func spillOver(want Want, stored []EntryState, at engine.Moment) []Share {
	if want.SpillAfter == 0 {
		return want.Shares
	}
	domains := make([]spillState, len(want.Shares))
	for i, share := range want.Shares {
		domains[i] = newSpillState(share, stored, want.Autoscaled)
	}
	if want.Autoscaled {
		// An edit may have lowered the maximum.
		for i := range domains {
			d := &domains[i]
			d.next.Extra = engine.Bounds{Max: d.maximum(domains) - d.next.Base}.Clamp(d.next.Extra)
		}
	}

	room := roomForExtras(domains, want.Autoscaled)
	var demand int32
	for i := range domains {
		d := &domains[i]
		d.updateClock(at, want.SpillAfter, hasRoom(room))
		demand += d.next.Spilled + d.newlyDue()
	}

	// If there is no room for all, what has spilled already comes first.
	placed := placeExtras(domains, room, demand, roomInPool(want, stored))
	for i := range domains {
		d := &domains[i]
		d.setSpilled(min(placed, d.next.Spilled), at.Now)
		placed -= d.next.Spilled
	}
	shares := make([]Share, len(domains))
	for i := range domains {
		d := &domains[i]
		more := min(placed, d.newlyDue())
		d.setSpilled(d.next.Spilled+more, at.Now)
		placed -= more
		shares[i] = d.withExtras(want.Autoscaled)
	}
	return shares
}

func newSpillState(share Share, stored []EntryState, autoscaled bool) spillState {
	d := spillState{share: share, own: share.Bounds.Max}
	if i := slices.IndexFunc(stored, func(e EntryState) bool { return e.Name == share.Entry }); i >= 0 {
		d.stored, d.next = stored[i], stored[i].Spill
	}
	if autoscaled {
		d.own = share.Bounds.Clamp(d.stored.Asked() - d.next.Extra)
		if !d.stored.Autoscaled || d.isStandby() {
			d.next.Base = d.own
		}
		d.next.Base = max(d.next.Base, share.Bounds.Min)
	}
	d.missing = max(0, d.own-d.stored.Live.Available-d.stored.Live.RolloutUnavailable)
	d.next.Spilled = min(d.next.Spilled, d.missing)
	return d
}

func (d spillState) isStandby() bool { return d.share.Weight == 0 }

// newlyDue is the number of the domain's Machines that are to spill in this step.
func (d spillState) newlyDue() int32 {
	if !d.due {
		return 0
	}
	return d.missing - d.next.Spilled
}

// updateClock runs the clock of the Machines that are missing and have not spilled.
// While no domain can take Machines the fault is not this one's, so its clock does not run.
func (d *spillState) updateClock(at engine.Moment, spillAfter time.Duration, othersHaveRoom bool) {
	live, running := d.stored.Live, !d.next.Short.IsZero()
	hasBeenAsked := live.Blocked == "" && live.Machines+live.Deleting > live.Available
	hasProvidedOne := live.Available > d.next.Had
	switch {
	case d.missing == d.next.Spilled || !othersHaveRoom:
		d.stopClock()
	case !at.Advance || !at.Seen:
	case !running && hasBeenAsked, running && hasProvidedOne:
		d.next.Short, d.next.Had = at.Now, live.Available
	case running:
		d.due = !at.Now.Before(d.next.Short.Add(spillAfter))
	}
}

func (d *spillState) stopClock() { d.next.Short, d.next.Had = time.Time{}, 0 }

func (d *spillState) setSpilled(n int32, now time.Time) {
	d.next.Spilled = n
	if n == 0 {
		d.next.Since = time.Time{}
	} else if d.next.Since.IsZero() {
		d.next.Since = now
	}
	if n == d.missing {
		d.stopClock()
	}
}

// withExtras returns the domain's share, raised by the Machines that it creates for others.
func (d spillState) withExtras(autoscaled bool) Share {
	share, extra := d.share, d.next.Extra
	share.spill = d.next
	if extra == 0 || !autoscaled {
		share.spill.Base = 0
	}
	switch {
	case extra == 0:
	case !autoscaled || d.isStandby():
		share.Bounds = engine.Exactly(share.Bounds.Max + extra)
	default:
		share.Bounds.Min = share.Bounds.Clamp(d.next.Base + extra)
	}
	return share
}
