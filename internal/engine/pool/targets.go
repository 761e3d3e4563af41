package pool

import "github.com/capi-faultline/faultline/internal/engine"

// currentMove works out the size that a move must not fall below. That is what the pool and all that it replaces ask for when
// the move starts. Afterwards the entries together ask for more, so the size is remembered in them.
func currentMove(stored []EntryState, startsMoving bool) (move Move) {
	// Each pool or hand-written entry that the pool replaces may be in a move of its own.
	type origin struct {
		size, available int32
		// autoscaled counts the available Machines that the autoscaler has added beyond the targets.
		autoscaled int32
		remembered *Move
	}
	origins := map[string]origin{}
	for _, e := range stored {
		o, available := origins[e.Origin], min(e.partOfSize(), e.Live.Available)
		o.size += e.partOfSize()
		o.available += available
		o.autoscaled += max(0, available-e.Target)
		if e.Move != nil {
			o.remembered = e.Move
			move.Since = engine.Later(move.Since, e.Move.Since)
		}
		origins[e.Origin] = o
	}
	for _, o := range origins {
		switch {
		case o.remembered == nil:
			move.Size += o.size
		case startsMoving:
			move.Size += max(o.available, o.remembered.Size+o.autoscaled)
		default:
			move.Size += o.remembered.Size
		}
	}
	return move
}

// partOfSize is what an entry adds to its pool's size. Machines that are on their way out, or have spilled, are in the others' targets.
func (e EntryState) partOfSize() int32 {
	switch e.Phase {
	case Leaving:
		return 0
	case Surplus, Shrinking:
		return max(0, e.Target-e.Spill.Spilled)
	}
	return max(0, e.Asked()-e.Spill.Spilled)
}

// setTargets gives each domain its target. For a fixed size that is its share. Under the autoscaler the targets
// add up to the size that the pool had, as far as its bounds allow.
func (p *planner) setTargets() {
	var (
		total   engine.Bounds
		spilled int32
	)
	for i := range p.domains {
		d := &p.domains[i]
		d.target = d.share.Bounds.Clamp(d.startingTarget(p.startsMoving))
		total.Min += d.share.Bounds.Min
		total.Max += d.share.Bounds.Max
		spilled += d.share.spill.Spilled
	}
	if p.autoscaled {
		asked := total.Clamp(p.move.Size + spilled)
		p.fitTargetsTo(asked)
		spilled = max(0, asked-p.move.Size) // the maximum may leave no room to make up for all that has spilled
	} else {
		p.move.Size = total.Min - spilled
	}
	for i := range p.domains {
		d := &p.domains[i]
		d.spilled = min(spilled, d.share.spill.Spilled)
		spilled -= d.spilled
		if d.stored.Move == nil || d.stored.Target != d.target {
			p.targetsChanged = true
		}
	}
}

// startingTarget is the stored target throughout a move. It is the entry's present size when a move starts, or an edit undoes it here.
func (d domainState) startingTarget(startsMoving bool) int32 {
	undone := d.stored.Phase == Leaving || d.stored.Phase == Surplus && d.surplus() <= 0
	if startsMoving || d.stored.Move == nil || undone {
		return d.stored.Asked()
	}
	return d.stored.Target
}

// fitTargetsTo makes an autoscaled pool's targets add up to size. Machines that are available stay where they are.
func (p *planner) fitTargetsTo(size int32) {
	var sum int32
	for _, d := range p.domains {
		sum += d.target
	}
	n := len(p.domains)
	from, limits, weights := make([]int32, n), make([]int32, n), make([]int32, n)
	for i, d := range p.domains {
		from[i], limits[i], weights[i] = d.target, d.share.Bounds.Max, max(1, d.share.Weight)
		if sum > size {
			from[i], limits[i] = d.share.Bounds.Clamp(min(d.target, d.stored.Live.Available)), d.target
		}
	}
	for i, target := range Fill(size, from, limits, weights) {
		p.domains[i].target = target
	}
}
