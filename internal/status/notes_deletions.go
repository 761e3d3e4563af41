package status

import (
	"cmp"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// deletionGrace is how long a deletion may take before it is called stuck.
const deletionGrace = 5 * time.Minute

// deletionSteps are the steps of a deletion that a dead Node never finishes, with the annotations that skip them.
var deletionSteps = map[string]struct{ step, skip string }{
	clusterv1.MachineDeletingDrainingNodeReason:           {"its node to drain", clusterv1.ExcludeNodeDrainingAnnotation},
	clusterv1.MachineDeletingWaitingForVolumeDetachReason: {"its volumes to detach", clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation},
}

// deletionNotes tell of the Machines that are being deleted because faultline moves them.
func (r reporter) deletionNotes() (notes []Note) {
	for _, m := range r.Departing() {
		where := "without a domain"
		if m.Spec.FailureDomain != "" {
			where = "in " + m.Spec.FailureDomain
		}
		notes = append(notes, moving(Draining, "Machines %s are being deleted", where))
		if r.Now.Sub(m.DeletionTimestamp.Time) > deletionGrace {
			notes = append(notes, r.stuckDeletionNote(m))
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(notes)
}

func (r reporter) stuckDeletionNote(m *clusterv1.Machine) Note {
	if step, known := deletionSteps[conditions.GetReason(m, clusterv1.MachineDeletingCondition)]; known {
		return warning(DeletionStuck, "the Machine %s waits for %s; if the machine is dead, skip that", m.Name, step.step).
			run(r.State.Kubectl("annotate", "machine", m.Name, step.skip+"=true"))
	}
	return warning(DeletionStuck, "the Machine %s has not gone; its Deleting condition says what it waits for", m.Name).
		run(r.State.Kubectl("describe", "machine", m.Name))
}
