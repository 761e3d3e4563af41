package entries

import (
	"encoding/json"
	"strconv"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/gate"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
)

// wantedSize is the value of marks.WantedSize.
type wantedSize struct {
	Min int32 `json:"min"`
	Max int32 `json:"max"`
}

// readWantedSize shows an entry as the pool engine has left it, without the room that the gate engine has added.
func readWantedSize(state *pool.EntryState, e Entry) {
	wanted, found := marks.ReadJSON[wantedSize](e.Metadata.Annotations, marks.WantedSize)
	if !found || Pool(e) == "" {
		return
	}
	if !ReplacementOf(e).UnderWay() {
		state.RaisedTo = state.Bounds.Min
	}
	state.Bounds = engine.Bounds{Min: Plausible.Clamp(wanted.Min), Max: Plausible.Clamp(wanted.Max)}
}

// IsResized reports whether the gate engine has given an entry another size than its pool wants.
func IsResized(e Entry) bool { return Pool(e) != "" && e.Metadata.Annotations[marks.WantedSize] != "" }

// ReplacementOf reads an entry's replacement. One that cannot be read counts as none.
func ReplacementOf(e Entry) gate.Replacement {
	var r gate.Replacement
	text := e.Metadata.Annotations[marks.Replacement]
	if text == "" || json.Unmarshal([]byte(text), &r) != nil || r.Machine == "" || r.Phase != gate.Surging && r.Phase != gate.Removing {
		return gate.Replacement{}
	}
	r.Size = Plausible.Clamp(r.Size)
	return r
}

// StoreDecision writes a decision into the entry that has been given this slot.
func StoreDecision(e *Entry, slot pool.EntryState, d gate.Decision, class *clusterv1.MachineDeploymentClass) {
	Unannotate(e, marks.WantedSize, marks.Replacement)
	storeBounds(e, d.Bounds, slot.Autoscaled)
	if d.Bounds != slot.Bounds {
		text, _ := json.Marshal(wantedSize(slot.Bounds)) // it has only numbers
		Annotate(e, marks.WantedSize, string(text))
	}
	if r := d.Replacement; r.Machine != "" {
		r.Since = r.Since.Truncate(time.Second)
		text, _ := json.Marshal(r) // this fails only for a year that cannot have been read
		Annotate(e, marks.Replacement, string(text))
	}
	if UnsetOnDelete(e); d.OnDelete {
		SetOnDelete(e, class)
	}
}

func storeBounds(e *Entry, bounds engine.Bounds, autoscaled bool) {
	if !autoscaled {
		e.Replicas = new(bounds.Max)
		return
	}
	Annotate(e, clusterv1.AutoscalerMinSizeAnnotation, strconv.Itoa(int(bounds.Min)))
	Annotate(e, clusterv1.AutoscalerMaxSizeAnnotation, strconv.Itoa(int(bounds.Max)))
}
