package pool

// Loss is what a step means for one entry's Machines.
type Loss struct {
	Domain string
	// AtOnce go without waiting for a new Machine, and Later when the move that begins has made up for them.
	AtOnce, Later int32
	// Unmarked would go, but belong to a manual pool.
	Unmarked int32
}

// losses compares the stored slots with this plan.
func (p *plan) losses(want Want, have []Slot) (losses []Loss) {
	now, finally := make(map[string]int32, len(have)), make(map[string]int32, len(have))
	for _, s := range p.seats {
		now[s.share.Entry], finally[s.share.Entry] = s.held, s.share.Bounds.Max
	}
	for _, slot := range p.leaving {
		now[slot.Entry] = slot.Asked()
	}
	for _, slot := range have {
		if want.keepsDomain(slot) {
			continue
		}
		has := slot.Holds()
		protected := min(has, slot.protected())
		afterStep := Bounds{protected, has}.Clamp(now[slot.Entry])
		afterMove := Bounds{protected, has}.Clamp(finally[slot.Entry])
		loss := Loss{Domain: slot.Domain, AtOnce: has - afterStep}
		if p.displaces {
			loss.Later, loss.Unmarked = afterStep-afterMove, max(0, protected-finally[slot.Entry])
		}
		if loss != (Loss{Domain: slot.Domain}) {
			losses = append(losses, loss)
		}
	}
	return losses
}
