package pool

import "slices"

func (w Want) hasShare(slot Slot) bool {
	return slices.ContainsFunc(w.Shares, func(s Share) bool { return s.Entry == slot.Entry })
}

// keepsDomain reports whether a slot that has no share stays because its domain is kept.
func (w Want) keepsDomain(slot Slot) bool {
	return slices.Contains(w.Keep, slot.Domain) && !w.hasShare(slot)
}

// keeps reports whether a slot stays although it has no share.
func (w Want) keeps(slot Slot) bool {
	return w.keepsDomain(slot) || slot.protected() > 0 && !w.hasShare(slot)
}

// keep makes a slot Kept. One that stays only for its unmarked Machines wants none, so each goes once it is marked.
func (w Want) keep(slot Slot) Slot {
	size := max(slot.Asked(), slot.Raised)
	if !w.keepsDomain(slot) {
		size = 0
	}
	slot.Bounds, slot.Phase, slot.Target, slot.Move, slot.Spill = Exactly(size), Kept, 0, nil, Spill{}
	return slot
}

// setAside takes the Kept slots out of a step, so that the pool never counts on their machines. One that is
// no longer kept is Leaving again, and so goes or returns as any other would.
func (w Want) setAside(have []Slot) (others, kept []Slot) {
	for _, slot := range have {
		if w.keepsDomain(slot) && slot.Raised > slot.Asked() {
			slot.Bounds = Exactly(slot.Raised) // it loses no Machine while it is still Leaving, either
		}
		switch {
		case slot.Phase != Kept:
			others = append(others, slot)
		case w.keeps(slot):
			kept = append(kept, w.keep(slot))
		default:
			slot.Phase = Leaving
			others = append(others, slot)
		}
	}
	return others, kept
}

// retain returns those of the slots that a step has dismissed that stay.
func (w Want) retain(dismissed []Slot) (kept []Slot) {
	for _, slot := range dismissed {
		if w.keeps(slot) {
			kept = append(kept, w.keep(slot))
		}
	}
	return kept
}
