package entries

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// moveMark is the value of marks.Move.
type moveMark struct {
	Phase  pool.Phase `json:"phase"`
	Target int32      `json:"target"`
	Size   int32      `json:"size"`
	Since  time.Time  `json:"since,omitzero"`
}

// keptMark is all that there is to remember of a Kept entry.
const keptMark = `{"phase":"` + string(pool.Kept) + `"}`

// Plausible bounds the numbers of a Cluster that nothing has validated.
var Plausible = engine.Bounds{Max: engine.MaxMachines}

// StateOf reads a stored entry for the pool engine, without what is live of it.
// The engine takes up a leaving entry or a surplus that has no mark as it would a new move.
func StateOf(e Entry) pool.EntryState {
	size := SizeOf(e, nil)
	slot := pool.EntryState{
		Name: e.Name, Domain: e.FailureDomain, Origin: cmp.Or(Pool(e), e.Name), Phase: pool.Steady,
		Bounds: engine.Bounds{Min: Plausible.Clamp(size.Bounds.Min), Max: Plausible.Clamp(size.Bounds.Max)}, Autoscaled: size.Sizing != Fixed,
		Manual: IsManual(e),
	}
	readWantedSize(&slot, e)
	var m moveMark
	if text := e.Metadata.Annotations[marks.Move]; text != "" && Pool(e) != "" && json.Unmarshal([]byte(text), &m) == nil {
		slot.Phase, slot.Target, slot.Move = pool.Growing, Plausible.Clamp(m.Target), &pool.Move{Size: Plausible.Clamp(m.Size), Since: m.Since}
		if m.Phase == pool.Surplus || m.Phase == pool.Shrinking {
			slot.Phase = m.Phase
		}
	}
	if text := e.Metadata.Annotations[marks.Spill]; text != "" && Pool(e) != "" {
		s := &slot.Spill
		if json.Unmarshal([]byte(text), s) != nil {
			*s = pool.Spill{}
		}
		s.Spilled, s.Extra, s.Base = Plausible.Clamp(s.Spilled), Plausible.Clamp(s.Extra), Plausible.Clamp(s.Base)
	}
	if IsLeaving(e) {
		slot.Phase = pool.Leaving // the hooks read this mark, so it is the one that counts
		if m.Phase == pool.Kept {
			slot.Phase, slot.Move = pool.Kept, nil
		}
	}
	return slot
}

// StoreState writes a slot's size and phase into its entry.
func StoreState(e *Entry, slot pool.EntryState) {
	storeBounds(e, slot.Bounds, slot.Autoscaled)
	Unannotate(e, marks.WantedSize, marks.Replacement)
	if slot.HasNoShare() {
		Annotate(e, api.DomainFromAnnotation, api.FromLeaving)
	}
	if Unannotate(e, marks.Spill); slot.Spill != (pool.Spill{}) {
		slot.Spill.Short, slot.Spill.Since = slot.Spill.Short.Truncate(time.Second), slot.Spill.Since.Truncate(time.Second)
		text, _ := json.Marshal(slot.Spill) // as below
		Annotate(e, marks.Spill, string(text))
	}
	if slot.Phase == pool.Kept {
		Annotate(e, marks.Move, keptMark)
	} else if slot.Move != nil {
		// This fails only for a year that has no four digits, which cannot have been read from a mark.
		text, _ := json.Marshal(moveMark{Phase: slot.Phase, Target: slot.Target, Size: Plausible.Clamp(slot.Move.Size), Since: slot.Move.Since.Truncate(time.Second)})
		Annotate(e, marks.Move, string(text))
	}
}

// IsMoving reports whether an entry is marked as part of a move.
func IsMoving(e Entry) bool {
	return IsLeaving(e) || Pool(e) != "" && e.Metadata.Annotations[marks.Move] != ""
}
