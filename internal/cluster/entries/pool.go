package entries

import (
	"cmp"
	"strconv"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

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

// Plausible bounds a count from an object that nothing has validated.
func Plausible(n int32) int32 { return engine.Bounds{Max: engine.MaxMachines}.Clamp(n) }

// StateOf reads a stored entry for the pool engine, without what is live of it.
// The engine takes up a leaving entry or a surplus that has no mark as it would a new move.
func StateOf(e Entry) pool.EntryState {
	size := SizeOf(e, nil)
	state := pool.EntryState{
		Name: e.Name, Domain: e.FailureDomain, Origin: cmp.Or(Pool(e), e.Name), Phase: pool.Steady,
		Bounds: engine.Bounds{Min: Plausible(size.Bounds.Min), Max: Plausible(size.Bounds.Max)}, Autoscaled: size.Sizing != Fixed, Manual: IsManual(e),
	}
	if Pool(e) == "" {
		return state
	}
	readWantedSize(&state, e)

	move, moving := marks.ReadJSON[moveMark](e.Metadata.Annotations, marks.Move)
	if moving {
		state.Target, state.Move = Plausible(move.Target), &pool.Move{Size: Plausible(move.Size), Since: move.Since}
	}
	// The hooks read only the mark that says "leaving", so that one counts above the move's phase.
	switch {
	case IsLeaving(e) && move.Phase == pool.Kept:
		state.Phase, state.Move = pool.Kept, nil
	case IsLeaving(e):
		state.Phase = pool.Leaving
	case move.Phase == pool.Surplus || move.Phase == pool.Shrinking:
		state.Phase = move.Phase
	case moving:
		state.Phase = pool.Growing
	}

	spill, _ := marks.ReadJSON[pool.Spill](e.Metadata.Annotations, marks.Spill)
	spill.Spilled, spill.Extra, spill.Base = Plausible(spill.Spilled), Plausible(spill.Extra), Plausible(spill.Base)
	state.Spill = spill
	return state
}

// StoreState writes the pool engine's result into an entry.
func StoreState(e *Entry, state pool.EntryState) {
	storeBounds(e, state.Bounds, state.Autoscaled)
	Unannotate(e, marks.WantedSize, marks.Replacement, marks.Spill)
	if state.HasNoShare() {
		Annotate(e, api.DomainFromAnnotation, api.FromLeaving)
	}
	if spill := state.Spill; spill != (pool.Spill{}) {
		spill.Short, spill.Since = spill.Short.Truncate(time.Second), spill.Since.Truncate(time.Second)
		Annotate(e, marks.Spill, marks.JSON(spill))
	}
	if state.Phase == pool.Kept {
		Annotate(e, marks.Move, keptMark)
	} else if move := state.Move; move != nil {
		Annotate(e, marks.Move, marks.JSON(moveMark{Phase: state.Phase, Target: state.Target, Size: Plausible(move.Size), Since: move.Since.Truncate(time.Second)}))
	}
}

// IsMoving reports whether an entry is marked as part of a move.
func IsMoving(e Entry) bool {
	return IsLeaving(e) || Pool(e) != "" && e.Metadata.Annotations[marks.Move] != ""
}

func storeBounds(e *Entry, bounds engine.Bounds, autoscaled bool) {
	if !autoscaled {
		e.Replicas = new(bounds.Max)
		return
	}
	Annotate(e, clusterv1.AutoscalerMinSizeAnnotation, strconv.Itoa(int(bounds.Min)))
	Annotate(e, clusterv1.AutoscalerMaxSizeAnnotation, strconv.Itoa(int(bounds.Max)))
}
