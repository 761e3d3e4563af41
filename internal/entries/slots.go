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

// mark is the value of marks.Move.
type mark struct {
	Phase  pool.Phase `json:"phase"`
	Target int32      `json:"target"`
	Size   int32      `json:"size"`
	Since  time.Time  `json:"since,omitzero"`
}

// keptMark is all that there is to remember of a Kept entry.
const keptMark = `{"phase":"` + string(pool.Kept) + `"}`

// plausible bounds the numbers of a Cluster that nothing has validated.
var plausible = engine.Bounds{Max: engine.MaxMachines}

// Slot reads a stored entry.
// The engine takes up a leaving entry or a surplus that has no mark as it would a new move.
func (l Live) Slot(e Entry) pool.EntryState {
	size := SizeOf(e, nil)
	slot := pool.EntryState{
		Name: e.Name, Domain: e.FailureDomain, Origin: cmp.Or(Pool(e), e.Name), Phase: pool.Steady, Live: l.of(e.Name),
		Bounds: engine.Bounds{Min: plausible.Clamp(size.Bounds.Min), Max: plausible.Clamp(size.Bounds.Max)}, Autoscaled: size.Sizing != Fixed,
		Manual: IsManual(e),
	}
	l.readDecision(&slot, e)
	var m mark
	if text := e.Metadata.Annotations[marks.Move]; text != "" && Pool(e) != "" && json.Unmarshal([]byte(text), &m) == nil {
		slot.Phase, slot.Target, slot.Move = pool.Growing, plausible.Clamp(m.Target), &pool.Move{Size: plausible.Clamp(m.Size), Since: m.Since}
		if m.Phase == pool.Surplus || m.Phase == pool.Shrinking {
			slot.Phase = m.Phase
		}
	}
	if text := e.Metadata.Annotations[marks.Spill]; text != "" && Pool(e) != "" {
		s := &slot.Spill
		if json.Unmarshal([]byte(text), s) != nil {
			*s = pool.Spill{}
		}
		s.Spilled, s.Extra, s.Base = plausible.Clamp(s.Spilled), plausible.Clamp(s.Extra), plausible.Clamp(s.Base)
	}
	if IsLeaving(e) {
		slot.Phase = pool.Leaving // the hooks read this mark, so it is the one that counts
		if m.Phase == pool.Kept {
			slot.Phase, slot.Move = pool.Kept, nil
		}
	}
	return slot
}

// Store writes a slot's size and phase into its entry.
func Store(e *Entry, slot pool.EntryState) {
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
		text, _ := json.Marshal(mark{Phase: slot.Phase, Target: slot.Target, Size: plausible.Clamp(slot.Move.Size), Since: slot.Move.Since.Truncate(time.Second)})
		Annotate(e, marks.Move, string(text))
	}
}

// IsMoving reports whether an entry is marked as part of a move.
func IsMoving(e Entry) bool {
	return IsLeaving(e) || Pool(e) != "" && e.Metadata.Annotations[marks.Move] != ""
}
