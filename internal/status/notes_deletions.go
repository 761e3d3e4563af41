package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
)

const (
	// drainGrace is how long a drain may take before its Pods are named. It is Kubernetes' default grace period.
	drainGrace = 30 * time.Second
	// deletionGrace is how long a deletion may take before it is called stuck.
	deletionGrace = 5 * time.Minute
)

// deletionSteps are the steps of a deletion that a dead Node never finishes, with the annotations that skip them.
var deletionSteps = map[string]struct{ step, skip string }{
	clusterv1.MachineDeletingDrainingNodeReason:           {"its node to drain", clusterv1.ExcludeNodeDrainingAnnotation},
	clusterv1.MachineDeletingWaitingForVolumeDetachReason: {"its volumes to detach", clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation},
}

// deletionNotes tell of the Machines that are being deleted because faultline moves them, and of any whose drain is blocked.
func (r reporter) deletionNotes() (notes []Note) {
	departing := r.Departing()
	for i := range r.live.Machines {
		m := &r.live.Machines[i]
		if m.DeletionTimestamp.IsZero() {
			continue
		}
		isDeparting, age := slices.Contains(departing, m), r.Now.Sub(m.DeletionTimestamp.Time)
		if isDeparting {
			notes = append(notes, departureNote(m))
		}
		_, waitsForNode := deletionSteps[conditions.GetReason(m, clusterv1.MachineDeletingCondition)]
		switch {
		case age > deletionGrace && (isDeparting || waitsForNode):
			notes = append(notes, r.stuckDeletionNote(m))
		case age > drainGrace && waitsForNode:
			notes = append(notes, moving(Draining, "%s", deletionWait(m)))
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(notes)
}

func departureNote(m *clusterv1.Machine) Note {
	if m.Spec.FailureDomain == "" {
		return moving(Draining, "Machines without a domain are being deleted")
	}
	return moving(Draining, "Machines in %s are being deleted", m.Spec.FailureDomain)
}

// deletionWait quotes Cluster API, whose message names the Pods and their budgets.
func deletionWait(m *clusterv1.Machine) string {
	deleting := conditions.Get(m, clusterv1.MachineDeletingCondition)
	text := fmt.Sprintf("the Machine %s waits for %s", m.Name, deletionSteps[deleting.Reason].step)
	if deleting.Message == "" {
		return text
	}
	return text + ": " + strings.Join(strings.Fields(deleting.Message), " ")
}

// stuckDeletionNote offers to skip a step only for a Node that does not answer. On any other, that would break the budget which the drain keeps.
func (r reporter) stuckDeletionNote(m *clusterv1.Machine) Note {
	describe := r.State.Kubectl("describe", "machine", m.Name)
	switch step, known := deletionSteps[conditions.GetReason(m, clusterv1.MachineDeletingCondition)]; {
	case !known:
		return warning(DeletionStuck, "the Machine %s has not gone; its Deleting condition says what it waits for", m.Name).run(describe)
	case cluster.IsSilent(m):
		return warning(DeletionStuck, "%s; its Node does not answer, so if the machine is dead, skip that", deletionWait(m)).
			run(r.State.Kubectl("annotate", "machine", m.Name, step.skip+"=true"))
	}
	return warning(DeletionStuck, "%s", deletionWait(m)).run(describe)
}
