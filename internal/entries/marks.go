package entries

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

// MoveAnnotation is on each entry of a pool that moves. It holds the entry's phase and what the move must remember, as JSON.
const MoveAnnotation = api.Prefix + "move"

// SpillAnnotation is on an entry whose domain is short, has spilled, or makes machines for another. It is JSON too.
const SpillAnnotation = api.Prefix + "spill"

// BoundsAnnotations are the cluster autoscaler's.
var BoundsAnnotations = []string{clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation}

// Annotate sets an annotation on an entry.
func Annotate(e *Entry, key, value string) { set(&e.Metadata.Annotations, key, value) }

// Unannotate removes annotations from an entry.
func Unannotate(e *Entry, keys ...string) { remove(&e.Metadata.Annotations, keys...) }

// sparedByUs is the value of Cluster API's skip-remediation annotation where faultline has set it.
const sparedByUs = "faultline"

// Spare keeps health checks from replacing an entry's Machines, or stops doing so. It leaves the user's own annotation alone.
func Spare(e *Entry, spare bool) {
	switch by, has := e.Metadata.Annotations[clusterv1.MachineSkipRemediationAnnotation]; {
	case spare && !has:
		Annotate(e, clusterv1.MachineSkipRemediationAnnotation, sparedByUs)
	case !spare && by == sparedByUs:
		Unannotate(e, clusterv1.MachineSkipRemediationAnnotation)
	}
}

// Join makes an entry a pool's.
func Join(e *Entry, pool string) { set(&e.Metadata.Labels, api.PoolLabel, pool) }

// Release makes an entry a hand-written one.
func Release(e *Entry) {
	remove(&e.Metadata.Labels, api.PoolLabel)
	Unannotate(e, MoveAnnotation, SpillAnnotation, GateAnnotation)
	Spare(e, false)
}

// Disown takes all of faultline's marks off an entry, and its gate.
func Disown(e *Entry) {
	Ungate(e)
	Release(e)
	Unannotate(e, api.DomainAnnotation, api.DomainFromAnnotation)
}

func set(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

// remove leaves nil for an empty map, as the API server stores it.
func remove(m *map[string]string, keys ...string) {
	for _, key := range keys {
		delete(*m, key)
	}
	if len(*m) == 0 {
		*m = nil
	}
}
