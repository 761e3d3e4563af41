package pool

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

// Loss counts the Machines that an edit takes from one entry.
type Loss struct {
	Domain string
	// AtOnce go without waiting for a new Machine.
	AtOnce int32
	// Later go when the move that the edit starts has made up for them.
	Later int32
	// Unmarked would go, but belong to a manual pool.
	Unmarked int32
}

// losses compares the stored entries with the sizes that they have after this step, and after the whole move.
func (p *planner) losses(want Want, stored []EntryState) (losses []Loss) {
	sizeNow, sizeAtRest := make(map[string]int32, len(stored)), make(map[string]int32, len(stored))
	for _, d := range p.domains {
		sizeNow[d.share.Entry], sizeAtRest[d.share.Entry] = d.limit, d.share.Bounds.Max
	}
	for _, e := range p.leaving {
		if !slices.Contains(p.superfluous, e.Name) {
			sizeNow[e.Name] = e.Asked()
		}
	}
	for _, e := range stored {
		if want.keepsForDomain(e) {
			continue
		}
		has := e.Remaining()
		possible := engine.Bounds{Min: min(has, e.protected()), Max: has}
		afterStep, afterMove := possible.Clamp(sizeNow[e.Name]), possible.Clamp(sizeAtRest[e.Name])
		loss := Loss{Domain: e.Domain, AtOnce: has - afterStep}
		if p.startsMoving {
			loss.Later, loss.Unmarked = afterStep-afterMove, max(0, possible.Min-sizeAtRest[e.Name])
		}
		if loss != (Loss{Domain: e.Domain}) {
			losses = append(losses, loss)
		}
	}
	return losses
}
