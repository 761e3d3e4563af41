package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/pkg/api"
)

// deletionSteps are the steps of a deletion that a dead node never finishes, with the annotations that skip them.
var deletionSteps = map[string]struct{ step, skip string }{
	clusterv1.MachineDeletingDrainingNodeReason:           {"its node to drain", clusterv1.ExcludeNodeDrainingAnnotation},
	clusterv1.MachineDeletingWaitingForVolumeDetachReason: {"its volumes to detach", clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation},
}

// draining tells of the Machines that are on their way out of an evacuated domain, an entry that has gone, or the control plane.
func (s Subject) draining(deployments map[string]*clusterv1.MachineDeployment, now time.Time) []Note {
	var notes []Note
	for i := range s.Live.Machines {
		m := &s.Live.Machines[i]
		orphan := m.Labels[api.PoolLabel] != "" && deployments[cluster.EntryOf(m)] == nil
		if m.DeletionTimestamp.IsZero() || !s.Topology.Layout.IsEvacuated(m.Spec.FailureDomain) && !orphan && (s.Immobile || !util.IsControlPlaneMachine(m)) {
			continue
		}
		where := "without a domain"
		if m.Spec.FailureDomain != "" {
			where = "in " + m.Spec.FailureDomain
		}
		notes = append(notes, Note{Reason: "Draining", Moving: true, Message: "Machines " + where + " are being deleted"})
		if now.Sub(m.DeletionTimestamp.Time) <= deletePatience {
			continue
		}
		stuck := Note{Reason: "DeletionStuck", Warning: true, Command: s.Topology.Kubectl("describe", "machine", m.Name),
			Message: fmt.Sprintf("the Machine %s has not gone; its Deleting condition says what it waits for", m.Name)}
		if c := conditions.Get(m, clusterv1.MachineDeletingCondition); c != nil && deletionSteps[c.Reason].skip != "" {
			stuck.Message = fmt.Sprintf("the Machine %s waits for %s; if the machine is dead, skip that", m.Name, deletionSteps[c.Reason].step)
			stuck.Command = s.Topology.Kubectl("annotate", "machine", m.Name, deletionSteps[c.Reason].skip+"=true")
		}
		notes = append(notes, stuck)
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(notes)
}
