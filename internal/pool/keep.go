package pool

import "slices"

// keeps reports whether a slot stays although it has no share.
func (w Want) keeps(slot Slot) bool {
	return slices.Contains(w.Keep, slot.Domain) && !slices.ContainsFunc(w.Shares, func(s Share) bool { return s.Entry == slot.Entry })
}

// setAside takes the Kept slots out of a step, so that the pool never counts on their machines. One that is
// no longer kept is Leaving again, and so goes or returns as any other would.
func (w Want) setAside(have []Slot) (others, kept []Slot) {
	for _, slot := range have {
		switch {
		case slot.Phase != Kept:
			others = append(others, slot)
		case w.keeps(slot):
			kept = append(kept, slot)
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
			slot.Bounds = Exactly(slot.Asked())
			slot.Phase, slot.Target, slot.Move, slot.Spill = Kept, 0, nil, Spill{}
			kept = append(kept, slot)
		}
	}
	return kept
}
