package pool

import (
	"slices"
	"time"
)

// Spill is what spill-over has to remember of a slot. It is zero while nothing is short.
type Spill struct {
	// Short is when the domain began to fail to provide machines that have not spilled yet, and Had is how many
	// it had available then. It is a count that runs the clock, so a Machine that is replaced does not reset it.
	Short time.Time `json:"short,omitzero"`
	Had   int32     `json:"had,omitempty"`
	// Spilled counts the domain's machines that are made elsewhere, Since that time.
	Spilled int32     `json:"spilled,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Extra counts the machines that this domain makes for others. Under the autoscaler they come on top of Base.
	Extra int32 `json:"extra,omitempty"`
	Base  int32 `json:"base,omitempty"`
}

// A basin is a share while spill-over works on it.
type basin struct {
	share Share
	slot  Slot
	next  Spill
	// own is the number of machines that the domain is to provide for itself, and missing how many of them it does not.
	own, missing int32
	// due says that the clock has run out.
	due bool
}

// spill returns the shares with what has spilled between them. Machines spill only with advance, and return at any step.
func spill(want Want, have []Slot, at Moment) []Share {
	if want.SpillAfter == 0 {
		return want.Shares
	}
	basins := make([]basin, len(want.Shares))
	for i, share := range want.Shares {
		basins[i] = newBasin(share, have, want.Autoscaled)
	}
	for i := range basins {
		if b := &basins[i]; want.Autoscaled { // an edit may have lowered the maximum
			b.next.Extra = Bounds{Max: b.ceiling(basins) - b.next.Base}.Clamp(b.next.Extra)
		}
	}
	room := rooms(basins, want.Autoscaled)
	var demand int32
	for i := range basins {
		b := &basins[i]
		// While no domain can take machines the fault is not this one's, so its clock does not run.
		b.tick(at, want.SpillAfter, slices.ContainsFunc(room, func(n int32) bool { return n > 0 }))
		if demand += b.next.Spilled; b.due {
			demand += b.missing - b.next.Spilled
		}
	}
	placed := place(basins, room, demand, headroom(want, have))
	for _, due := range []bool{false, true} { // what has spilled already comes first
		for i := range basins {
			placed -= basins[i].settle(placed, due, at.Now)
		}
	}
	shares := make([]Share, len(basins))
	for i, b := range basins {
		shares[i] = b.withExtra(want.Autoscaled)
	}
	return shares
}

func newBasin(share Share, have []Slot, autoscaled bool) basin {
	b := basin{share: share, own: share.Bounds.Max}
	if i := slices.IndexFunc(have, func(s Slot) bool { return s.Entry == share.Entry }); i >= 0 {
		b.slot, b.next = have[i], have[i].Spill
	}
	if autoscaled {
		b.own = share.Bounds.Clamp(b.slot.Asked() - b.next.Extra)
		if !b.slot.Autoscaled || share.Weight == 0 {
			b.next.Base = b.own
		}
		b.next.Base = max(b.next.Base, share.Bounds.Min)
	}
	b.missing = max(0, b.own-b.slot.Live.Available-b.slot.Live.Replacing)
	b.next.Spilled = min(b.next.Spilled, b.missing)
	return b
}

// whole reports whether a domain has all that it has been asked for.
func (b basin) whole() bool {
	live := b.slot.Live
	return live.Exists && live.Held == "" && b.slot.Phase != Leaving && live.Available >= max(b.own+b.next.Extra, live.Replicas)
}

// rooms returns how many more machines each domain may be asked for. A standby is asked only if no other domain can be.
func rooms(basins []basin, autoscaled bool) []int32 {
	short, working := 0, false
	for _, b := range basins {
		if working = working || b.whole() && b.slot.Live.Available > 0; b.missing > 0 {
			short++
		}
	}
	room := make([]int32, len(basins))
	for _, standby := range []bool{false, true} {
		for i, b := range basins {
			// An empty domain has not shown that it works. If several others fail and none works, the fault is likely no domain's.
			if !b.whole() || standby != (b.share.Weight == 0) || !standby && !working && short > 1 {
				continue
			}
			if room[i] = Largest; autoscaled {
				room[i] = b.ceiling(basins) - max(b.slot.Asked(), b.share.Bounds.Min)
			}
		}
		if slices.ContainsFunc(room, func(n int32) bool { return n > 0 }) {
			break
		}
	}
	return room
}

// ceiling is the most that an autoscaled domain may hold. A standby has no share of the pool's maximum, so it may have what the others do not ask for.
func (b basin) ceiling(basins []basin) int32 {
	if b.share.Weight > 0 {
		return b.share.Bounds.Max
	}
	var ceiling int32
	for _, other := range basins {
		if other.share.Entry != b.share.Entry {
			ceiling += other.share.Bounds.Max - max(other.slot.Asked(), other.share.Bounds.Min)
		}
	}
	return ceiling
}

// tick runs the clock of the machines that are missing and have not spilled.
func (b *basin) tick(at Moment, after time.Duration, received bool) {
	live := b.slot.Live
	switch running := !b.next.Short.IsZero(); {
	case b.missing == b.next.Spilled || !received:
		b.next.Short, b.next.Had = time.Time{}, 0
	case !at.Advance || !at.Seen:
	case !running && live.Held == "" && live.Machines+live.Deleting > live.Available, running && live.Available > b.next.Had:
		// The clock starts once the domain has been asked, and starts again whenever it provides a machine.
		b.next.Short, b.next.Had = at.Now, live.Available
	case running:
		b.due = !at.Now.Before(b.next.Short.Add(after))
	}
}

// headroom is how many more machines the pool may ask for before it holds twice its size.
func headroom(want Want, have []Slot) (n int32) {
	for _, share := range want.Shares {
		n += 2 * share.Bounds.Max
	}
	for _, slot := range have {
		n -= slot.Asked()
	}
	return max(0, n)
}

// place gives the domains extra machines that add up to demand, as far as there is room, and returns their sum.
// Those that are placed stay where they are, unless that domain fails itself.
func place(basins []basin, room []int32, demand, headroom int32) (placed int32) {
	n := len(basins)
	extras, provided, limits, weights := make([]int32, n), make([]int32, n), make([]int32, n), make([]int32, n)
	var sum, sumProvided int32
	for i, b := range basins {
		if !b.due && b.next.Spilled == 0 {
			extras[i] = b.next.Extra
		}
		provided[i] = Bounds{Max: extras[i]}.Clamp(b.slot.Live.Available - b.own)
		limits[i], weights[i] = extras[i]+max(0, room[i]), max(1, b.share.Weight)
		sum, sumProvided = sum+extras[i], sumProvided+provided[i]
	}
	switch {
	case demand >= sum:
		extras = Fill(min(demand, sum+headroom), extras, limits, weights)
	case demand >= sumProvided:
		extras = Fill(demand, provided, extras, weights)
	default:
		extras = Fill(demand, make([]int32, n), provided, weights)
	}
	for i := range basins {
		b := &basins[i]
		if extras[i] > b.next.Extra {
			b.next.Base = b.own
		}
		b.next.Extra, placed = extras[i], placed+extras[i]
	}
	return placed
}

// settle counts up to placed machines as this domain's, and returns how many: those that have spilled before, or with due those that spill now.
func (b *basin) settle(placed int32, due bool, now time.Time) (n int32) {
	switch {
	case !due:
		n = min(placed, b.next.Spilled)
		b.next.Spilled = n
	case b.due:
		n = min(placed, b.missing-b.next.Spilled)
		b.next.Spilled += n
	}
	if b.next.Spilled == 0 {
		b.next.Since = time.Time{}
	} else if b.next.Since.IsZero() {
		b.next.Since = now
	}
	if b.missing == b.next.Spilled {
		b.next.Short, b.next.Had = time.Time{}, 0
	}
	return n
}

func (b basin) withExtra(autoscaled bool) Share {
	share, extra := b.share, b.next.Extra
	if extra == 0 || !autoscaled {
		b.next.Base = 0
	}
	switch share.spill = b.next; {
	case extra == 0:
	case !autoscaled || share.Weight == 0:
		share.Bounds = Exactly(share.Bounds.Max + extra)
	default:
		share.Bounds.Min = share.Bounds.Clamp(b.next.Base + extra)
	}
	return share
}
