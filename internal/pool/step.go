package pool

import (
	"slices"
	"time"
)

// Moment is when a step is taken.
type Moment struct {
	Now time.Time
	// Written is when the Cluster last changed. It is the start of a wait that belongs to no move.
	Written time.Time
	// Seen says that Cluster API has seen the stored entries. Until then it may still carry out an
	// earlier write, and take away machines that the step would count on.
	Seen bool
	// Advance says that the step is the controller's. Only that starts a clock, a spill or a domain's turn.
	Advance bool
	// Halted says that the Cluster is paused, or that a status is missing. Every gate then closes, and all else waits. Seen is false too.
	Halted bool
}

// Result is a pool's next entries.
type Result struct {
	// Slots has one slot for each share, in the same order, and then those that are leaving or kept.
	Slots  []Slot
	Waits  []Wait
	Losses []Loss
	// Whole says that every target is available, so that the entries that are leaving wait only for their turns.
	Whole bool
}

// Moving reports whether the pool is in the middle of a move.
func (r Result) Moving() bool { return len(r.Slots) > 0 && r.Slots[0].Phase != Steady }

// Step returns what a pool's entries are to be now. have holds the entries that are stored, its own
// and those that it replaces. Stepping the result again changes nothing until something live does,
// or until Cluster API has seen that the leaving entries are gone.
func Step(want Want, have []Slot, at Moment) Result {
	stored := have
	have, kept := want.setAside(stored)
	want.Shares = spill(want, have, at)
	p := newPlan(want, have)
	if at.Advance && !at.Seen {
		p.standBy()
	}
	p.aim()
	p.cancelUnmade()
	// What is held back only until Cluster API has caught up goes without a new machine too.
	eventual := p.clone()
	eventual.release()
	if at.Seen || p.onlyShrinks() && !at.Halted {
		p = eventual
	}
	slots := slices.Concat(p.slots(at), want.retain(p.dismissed), kept)
	return Result{Slots: slots, Waits: append(moveWaits(slots, at), spillWaits(slots, want.SpillAfter)...), Losses: eventual.losses(want, stored), Whole: p.whole()}
}

// A seat is a share while a step works on it.
type seat struct {
	share Share
	// slot is the stored one. It is zero for an entry that is new.
	slot Slot
	// target is what the seat must have available. held is the most that it may ask for, which is
	// above its share while it keeps a surplus.
	target, held int32
	// covered is the part of the target that other domains make up for.
	covered int32
}

func (s seat) surplus() int32 { return s.held - s.share.Bounds.Max }

// needed is the part of the target that no other domain makes up for.
func (s seat) needed() int32 { return max(0, s.target-s.covered) }

// counted is what the move may rely on. Machines that the autoscaler has added beyond the target are
// there for new work, and replace nothing.
func (s seat) counted() remaining {
	if s.surplus() > 0 {
		return s.slot.keeping(s.held)
	}
	kept := s.slot.keeping(s.held)
	return remaining{joined: min(kept.joined, s.needed()), available: min(kept.available, s.needed())}
}

// plan is a step in the making.
type plan struct {
	autoscaled bool
	seats      []seat
	leaving    []Slot
	// displaces says that machines begin to move in this step, and underway that a move was stored.
	displaces, underway bool
	// retargeted says that the targets are not the stored ones, as after an edit.
	retargeted bool
	// dismissed holds the leaving entries that this step removes.
	dismissed []Slot
	move      Move
}

func newPlan(want Want, have []Slot) *plan {
	p := &plan{autoscaled: want.Autoscaled, seats: make([]seat, len(want.Shares))}
	seats := make(map[string]*seat, len(want.Shares))
	for i, share := range want.Shares {
		p.seats[i] = seat{share: share, slot: Slot{Phase: Steady}, held: share.Bounds.Max}
		seats[share.Entry] = &p.seats[i]
	}
	for _, slot := range have {
		p.underway = p.underway || slot.Phase != Steady
		if s := seats[slot.Entry]; s != nil {
			s.slot, s.held = slot, max(s.held, slot.Asked())
			p.displaces = p.displaces || s.surplus() > 0 && slot.Phase != Surplus
			continue
		}
		p.displaces = p.displaces || slot.Phase != Leaving && max(slot.Asked(), slot.Raised) > 0
		// One that is already leaving needs no Machine to stay: in a restore, the Cluster comes before them.
		if slot.Phase == Leaving || slot.Holds() > 0 || slot.protected() > 0 {
			p.leaving = append(p.leaving, slot)
		}
	}
	p.move = recall(have, p.displaces)
	return p
}

// standBy takes back nothing that the last step gave up of a surplus. Its MachineDeployment is scaled only once Cluster API has seen that step.
func (p *plan) standBy() {
	for i := range p.seats {
		if s := &p.seats[i]; s.slot.Phase == Surplus {
			s.held = max(s.share.Bounds.Max, s.slot.Bounds.Max)
		}
	}
}

func (p *plan) clone() *plan {
	c := *p
	c.seats = slices.Clone(p.seats)
	return &c
}

// onlyShrinks reports whether a pool at rest just gets smaller, which counts on no new machine.
func (p *plan) onlyShrinks() bool {
	return !p.underway && len(p.leaving) == 0 && !slices.ContainsFunc(p.seats, func(s seat) bool { return s.target > s.slot.Asked() })
}

// unfinished reports whether the pool needs its move any longer.
func (p *plan) unfinished(at Moment) bool {
	if len(p.leaving) > 0 || slices.ContainsFunc(p.seats, func(s seat) bool { return s.surplus() > 0 }) {
		return true
	}
	// Nothing but the move remembers an autoscaled pool's size, until its MachineDeployments ask for it. Cluster API
	// would also lower the minimums before it deletes the leaving entries, and the autoscaler take the new Nodes in between.
	return p.autoscaled && (len(p.dismissed) > 0 || p.underway && !at.Seen || slices.ContainsFunc(p.seats, func(s seat) bool {
		short := s.target > max(s.share.Bounds.Min, s.slot.Live.Replicas)
		return s.slot.Live.Replicas > s.share.Bounds.Max || short && (p.displaces || p.underway)
	}))
}

func (p *plan) slots(at Moment) []Slot {
	moving, move := p.unfinished(at), p.move
	if p.retargeted || p.displaces || move.Since.IsZero() {
		move.Since = at.Now
	}
	slots := make([]Slot, 0, len(p.seats)+len(p.leaving))
	for _, s := range p.seats {
		next := Slot{Entry: s.share.Entry, Domain: s.share.Domain, Phase: Steady, Bounds: s.share.Bounds, Autoscaled: p.autoscaled, Spill: s.share.spill, Live: s.slot.Live}
		if moving {
			// The raised minimum keeps the autoscaler from removing the new Nodes, which are still empty.
			next.Phase, next.Bounds.Min, next.Target, next.Move = Growing, s.target, s.target, &move
			if s.surplus() > 0 {
				next.Phase, next.Bounds = Surplus, Exactly(s.held)
			} else if p.autoscaled && next.Live.Replicas > s.held {
				next.Phase = Shrinking
			}
		}
		slots = append(slots, next)
	}
	for _, slot := range p.leaving {
		slot.Bounds = Exactly(slot.Asked())
		slot.Phase, slot.Target, slot.Move, slot.Spill = Leaving, 0, &move, Spill{}
		slots = append(slots, slot)
	}
	return slots
}
