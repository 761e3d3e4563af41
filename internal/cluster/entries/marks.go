package entries

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// BoundsAnnotations are the cluster autoscaler's.
var BoundsAnnotations = []string{clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation}

// Annotate sets an annotation on an entry.
func Annotate(e *Entry, key, value string) { set(&e.Metadata.Annotations, key, value) }

// Unannotate removes annotations from an entry.
func Unannotate(e *Entry, keys ...string) { remove(&e.Metadata.Annotations, keys...) }

// SetSkipRemediation keeps health checks from replacing an entry's Machines, or stops doing so. It leaves the user's own annotation alone.
func SetSkipRemediation(e *Entry, spare bool) {
	switch by, has := e.Metadata.Annotations[clusterv1.MachineSkipRemediationAnnotation]; {
	case spare && !has:
		Annotate(e, clusterv1.MachineSkipRemediationAnnotation, marks.Ours)
	case !spare && by == marks.Ours:
		Unannotate(e, clusterv1.MachineSkipRemediationAnnotation)
	}
}

// SkipsRemediation reports whether health checks pass over all of an entry's Machines, because of faultline's annotation.
func SkipsRemediation(e Entry) bool {
	return e.Metadata.Annotations[clusterv1.MachineSkipRemediationAnnotation] == marks.Ours
}

// SetPool makes an entry a pool's.
func SetPool(e *Entry, pool string) { set(&e.Metadata.Labels, api.PoolLabel, pool) }

// LeavePool makes an entry a hand-written one. An OnDelete strategy stays, as its own.
func LeavePool(e *Entry) { Strip(e, func(m marks.Mark) bool { return m.OfPool }) }

// StripAll takes faultline's marks off an entry, and its OnDelete strategy.
func StripAll(e *Entry) {
	UnsetOnDelete(e)
	Strip(e, func(m marks.Mark) bool { return !m.Stays })
}

// Strip removes the marks that match from an entry.
func Strip(e *Entry, match func(marks.Mark) bool) {
	marks.Strip(e.Metadata.Labels, e.Metadata.Annotations, func(m marks.Mark) bool { return m.On == marks.OnEntry && match(m) })
	remove(&e.Metadata.Labels)
	remove(&e.Metadata.Annotations)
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
