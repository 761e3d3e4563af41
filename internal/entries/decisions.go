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

// readDecision shows a slot as Step has left it, without the room that Decide has added.
func (l Live) readDecision(slot *pool.EntryState, e Entry) {
	var wanted wantedSize
	if text := e.Metadata.Annotations[marks.WantedSize]; text != "" && Pool(e) != "" && json.Unmarshal([]byte(text), &wanted) == nil {
		slot.RaisedTo, slot.Bounds = slot.Bounds.Min, engine.Bounds{Min: plausible.Clamp(wanted.Min), Max: plausible.Clamp(wanted.Max)}
		if !slot.Autoscaled {
			slot.Live.Replicas = min(slot.Live.Replicas, slot.Bounds.Max)
		}
	}
	// The MachineDeployment still has a replacement's extra replica when the entry has given it back.
	if r := ReplacementOf(e); r.Machine != "" {
		slot.RaisedTo, slot.Live.Replicas = 0, min(slot.Live.Replicas, max(r.Size, slot.Bounds.Min))
		if r.BothHaveNodes(l.Deployment(e.Name)) {
			slot.Live.AboutToGo = max(1, slot.Live.AboutToGo)
		}
	}
}

// ReplacementOf reads an entry's replacement. One that cannot be read counts as none.
func ReplacementOf(e Entry) gate.Replacement {
	var r gate.Replacement
	text := e.Metadata.Annotations[marks.Replacement]
	if text == "" || json.Unmarshal([]byte(text), &r) != nil || r.Machine == "" || r.Phase != gate.Surging && r.Phase != gate.Removing {
		return gate.Replacement{}
	}
	r.Size = plausible.Clamp(r.Size)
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
