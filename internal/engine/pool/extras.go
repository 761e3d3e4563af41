package pool

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// roomForExtras returns how many more Machines each domain may be asked for. A standby is asked only if no other domain can be.
func roomForExtras(domains []spillState, autoscaled bool) []int32 {
	roomOf := func(eligible func(spillState) bool) []int32 {
		room := make([]int32, len(domains))
		for i, d := range domains {
			switch {
			case !eligible(d) || !d.hasAllMachines():
			case autoscaled:
				room[i] = d.maximum(domains) - d.askedAtLeast()
			default:
				room[i] = engine.MaxMachines
			}
		}
		return room
	}

	short, anyWorks := 0, false
	for _, d := range domains {
		if d.missing > 0 {
			short++
		}
		if d.hasAllMachines() && d.stored.Live.Available > 0 {
			anyWorks = true
		}
	}
	// An empty domain has not shown that it works. If several others fail and none works, the fault is likely no domain's.
	faultIsGeneral := short > 1 && !anyWorks
	if room := roomOf(func(d spillState) bool { return !d.isStandby() && !faultIsGeneral }); hasRoom(room) {
		return room
	}
	return roomOf(spillState.isStandby)
}

func hasRoom(room []int32) bool {
	return slices.ContainsFunc(room, func(n int32) bool { return n > 0 })
}

// hasAllMachines reports whether a domain has provided all that it has been asked for, and would create more.
func (d spillState) hasAllMachines() bool {
	live := d.stored.Live
	canGrow := live.Exists && live.Blocked == "" && d.stored.Phase != Leaving
	return canGrow && live.Available >= max(d.own+d.next.Extra, live.Replicas)
}

func (d spillState) askedAtLeast() int32 { return max(d.stored.Asked(), d.share.Bounds.Min) }

// maximum is the most Machines that an autoscaled domain may have. A standby has no share of the pool's maximum,
// so it may have what the others do not ask for.
func (d spillState) maximum(domains []spillState) (n int32) {
	if !d.isStandby() {
		return d.share.Bounds.Max
	}
	for _, other := range domains {
		if other.share.Entry != d.share.Entry {
			n += other.share.Bounds.Max - other.askedAtLeast()
		}
	}
	return n
}

// roomInPool is how many more Machines the pool may ask for before it has twice its size.
func roomInPool(want Want, stored []EntryState) (n int32) {
	for _, share := range want.Shares {
		n += 2 * share.Bounds.Max
	}
	for _, e := range stored {
		n -= e.Asked()
	}
	return max(0, n)
}

// placeExtras gives the domains extra Machines that add up to demand, as far as there is room, and returns their sum.
// Those that are placed stay where they are, unless that domain fails itself.
func placeExtras(domains []spillState, room []int32, demand, roomInPool int32) (placed int32) {
	n := len(domains)
	extras, provided, limits, weights := make([]int32, n), make([]int32, n), make([]int32, n), make([]int32, n)
	var sumOfExtras, sumOfProvided int32
	for i, d := range domains {
		if !d.due && d.next.Spilled == 0 {
			extras[i] = d.next.Extra
		}
		provided[i] = engine.Bounds{Max: extras[i]}.Clamp(d.stored.Live.Available - d.own)
		limits[i], weights[i] = extras[i]+max(0, room[i]), max(1, d.share.Weight)
		sumOfExtras += extras[i]
		sumOfProvided += provided[i]
	}
	// When the demand falls, the extra Machines that are not available yet go first.
	switch {
	case demand >= sumOfExtras:
		extras = Fill(min(demand, sumOfExtras+roomInPool), extras, limits, weights)
	case demand >= sumOfProvided:
		extras = Fill(demand, provided, extras, weights)
	default:
		extras = Fill(demand, make([]int32, n), provided, weights)
	}
	for i := range domains {
		d := &domains[i]
		if extras[i] > d.next.Extra {
			d.next.Base = d.own
		}
		d.next.Extra = extras[i]
		placed += extras[i]
	}
	return placed
}
