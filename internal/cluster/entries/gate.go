package entries

import (
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// wantedSize is the value of marks.WantedSize.
type wantedSize struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
}

// readWantedSize shows an entry as the pool engine has left it, without the replicas that the gate engine has added.
func readWantedSize(state *pool.EntryState, e Entry) {
	wanted, found := marks.ReadJSON[wantedSize](e.Metadata.Annotations, marks.WantedSize)
	if !found {
		return
	}
	// The extra replica of a replacement is no part of the entry's size, even for a while.
	if !ReplacementOf(e).UnderWay() {
		state.RaisedTo = state.Bounds.Min
	}
	state.Bounds = engine.Bounds{Min: Plausible(wanted.Min), Max: Plausible(wanted.Max)}
}

// IsResized reports whether the gate engine has given an entry another size than its pool wants.
func IsResized(e Entry) bool { return Pool(e) != "" && e.Metadata.Annotations[marks.WantedSize] != "" }

// WithWantedSize returns an entry without the replicas that the gate engine has added.
func WithWantedSize(e Entry) Entry {
	if IsResized(e) {
		e = *e.DeepCopy()
		state := StateOf(e)
		storeBounds(&e, state.Bounds, state.Autoscaled)
	}
	return e
}

// ReplacementOf reads an entry's replacement. One that cannot be read counts as none.
func ReplacementOf(e Entry) gate.Replacement {
	r, _ := marks.ReadJSON[gate.Replacement](e.Metadata.Annotations, marks.Replacement)
	if !r.UnderWay() || r.Phase != gate.Surging && r.Phase != gate.Removing {
		return gate.Replacement{}
	}
	r.Size = Plausible(r.Size)
	return r
}

// StoreDecision writes the gate engine's decision into an entry, to which the pool engine has given this state.
func StoreDecision(e *Entry, state pool.EntryState, d gate.Decision, class *clusterv1.MachineDeploymentClass) {
	Unannotate(e, marks.WantedSize, marks.Replacement)
	storeBounds(e, d.Bounds, state.Autoscaled)
	if d.Bounds != state.Bounds {
		Annotate(e, marks.WantedSize, marks.JSON(wantedSize(state.Bounds)))
	}
	if r := d.Replacement; r.UnderWay() {
		r.Since = r.Since.Truncate(time.Second)
		Annotate(e, marks.Replacement, marks.JSON(r))
	}
	UnsetOnDelete(e)
	if d.OnDelete {
		SetOnDelete(e, class)
	}
}

// IsManual reports whether an entry has the mark that its Machines go only when the user names them.
func IsManual(e Entry) bool {
	return e.Metadata.Annotations[marks.MachineDeletion] == string(api.ManualDeletion)
}

// SetManual sets or removes that mark.
func SetManual(e *Entry, manual bool) {
	if manual {
		Annotate(e, marks.MachineDeletion, string(api.ManualDeletion))
	} else {
		Unannotate(e, marks.MachineDeletion)
	}
}
