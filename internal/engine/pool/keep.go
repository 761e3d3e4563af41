package pool

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
)

func (w Want) hasShare(e EntryState) bool {
	return slices.ContainsFunc(w.Shares, func(s Share) bool { return s.Entry == e.Name })
}

// keepsForDomain reports whether an entry that has no share stays because of the domain that it is in.
func (w Want) keepsForDomain(e EntryState) bool {
	return slices.Contains(w.KeptDomains, e.Domain) && !w.hasShare(e)
}

// keeps reports whether an entry stays although it has no share: for its domain, or for Machines that the user has not marked.
func (w Want) keeps(e EntryState) bool {
	return w.keepsForDomain(e) || e.protected() > 0 && !w.hasShare(e)
}

// asKept makes an entry Kept. One that stays only for its unmarked Machines wants none, so that each goes once it is marked.
func (w Want) asKept(e EntryState) EntryState {
	var size int32
	if w.keepsForDomain(e) {
		size = e.storedSize()
	}
	e.Bounds, e.Phase, e.Target, e.Move, e.Spill = engine.Exactly(size), Kept, 0, nil, Spill{}
	return e
}

// separateKept returns the entries that take part in a step, and those that stay Kept. One that is
// no longer to be kept is Leaving again, and so goes or returns as any other would.
func (w Want) separateKept(stored []EntryState) (active, kept []EntryState) {
	for _, e := range stored {
		if w.keepsForDomain(e) && e.RaisedTo > e.Asked() {
			e.Bounds = engine.Exactly(e.RaisedTo) // it loses no Machine while it is still Leaving, either
		}
		switch {
		case e.Phase != Kept:
			active = append(active, e)
		case w.keeps(e):
			kept = append(kept, w.asKept(e))
		default:
			e.Phase = Leaving
			active = append(active, e)
		}
	}
	return active, kept
}

// keepOf returns those of the entries that a step would remove that become Kept instead.
func (w Want) keepOf(removed []EntryState) (kept []EntryState) {
	for _, e := range removed {
		if w.keeps(e) {
			kept = append(kept, w.asKept(e))
		}
	}
	return kept
}
