package pool

// recall works out the size that a move must keep. That is what the pool and all that it replaces ask
// for when machines begin to move. Afterwards the slots overstate it, so it is remembered.
func recall(have []Slot, displaces bool) (move Move) {
	type origin struct {
		// added counts the available machines that the autoscaler has put beyond the targets.
		load, available, added int32
		remembered             *Move
	}
	origins := map[string]origin{}
	for _, slot := range have {
		o, available := origins[slot.Origin], min(slot.load(), slot.Live.Available)
		o.load, o.available, o.added = o.load+slot.load(), o.available+available, o.added+max(0, available-slot.Target)
		if slot.Move != nil {
			o.remembered = slot.Move
			if slot.Move.Since.After(move.Since) {
				move.Since = slot.Move.Since
			}
		}
		origins[slot.Origin] = o
	}
	for _, o := range origins {
		switch {
		case o.remembered == nil:
			move.Size += o.load
		case displaces:
			move.Size += max(o.available, o.remembered.Size+o.added)
		default:
			move.Size += o.remembered.Size
		}
	}
	return move
}

// load is a slot's part of the pool's size. Machines that are on their way out, or have spilled, are in the others' targets.
func (s Slot) load() int32 {
	switch s.Phase {
	case Leaving:
		return 0
	case Surplus, Shrinking:
		return max(0, s.Target-s.Spill.Spilled)
	}
	return max(0, s.Asked()-s.Spill.Spilled)
}

// aim gives each seat its target.
func (p *plan) aim() {
	var (
		total   Bounds
		spilled int32
	)
	for i := range p.seats {
		s := &p.seats[i]
		total.Min, total.Max = total.Min+s.share.Bounds.Min, total.Max+s.share.Bounds.Max
		spilled += s.share.spill.Spilled
		s.target = s.share.Bounds.Clamp(s.basis(p.displaces))
	}
	if p.autoscaled {
		asked := total.Clamp(p.move.Size + spilled)
		p.spread(asked)
		spilled = max(0, asked-p.move.Size) // the maximum may leave no room to make up for it all
	} else {
		p.move.Size = total.Min - spilled
	}
	for i := range p.seats {
		s := &p.seats[i]
		s.covered = min(spilled, s.share.spill.Spilled)
		spilled -= s.covered
		p.retargeted = p.retargeted || s.slot.Move == nil || s.slot.Target != s.target
	}
}

// basis is where a seat's target starts from. It keeps its target through a move, unless an edit
// displaces more machines or lets it keep its surplus.
func (s seat) basis(displaces bool) int32 {
	if displaces || s.slot.Move == nil || s.slot.Phase == Leaving || s.slot.Phase == Surplus && s.surplus() <= 0 {
		return s.slot.Asked()
	}
	return s.slot.Target
}

// spread makes an autoscaled pool's targets add up to size. Machines that are available stay where they are.
func (p *plan) spread(size int32) {
	var sum int32
	for _, s := range p.seats {
		sum += s.target
	}
	from, limits, weights := make([]int32, len(p.seats)), make([]int32, len(p.seats)), make([]int32, len(p.seats))
	for i, s := range p.seats {
		from[i], limits[i], weights[i] = s.target, s.share.Bounds.Max, max(1, s.share.Weight)
		if sum > size {
			from[i], limits[i] = s.share.Bounds.Clamp(min(s.target, s.slot.Live.Available)), s.target
		}
	}
	for i, target := range Fill(size, from, limits, weights) {
		p.seats[i].target = target
	}
}
