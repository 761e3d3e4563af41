package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/placement"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// What takes longer than this is called stuck.
const (
	provisionPatience = 15 * time.Minute
	deletePatience    = 5 * time.Minute
	reconcilePatience = 30 * time.Second
)

// Progress says what the workers are moving to, and what holds that up. A note has no count that
// changes along the way, since each new one is an Event.
func (s Subject) Progress(now time.Time) []Note {
	var notes []Note
	workers := s.Live.Workers()
	for _, move := range s.Moves {
		notes = append(notes, moving(move))
		for _, domain := range slices.Sorted(maps.Keys(move.Targets)) {
			notes = append(notes, s.unavailable(move, domain, workers[placement.EntryName(move.Pool, domain)], now)...)
		}
	}
	notes = append(notes, s.draining(now)...)
	if len(notes) > 0 && ptr.Deref(s.Cluster.Spec.Paused, false) {
		notes = append(notes, Note{Reason: "Paused", Warning: true, Message: "nothing moves while the Cluster is paused",
			Command: s.Kubectl("patch", "cluster", s.Cluster.Name, "--type=merge", "-p", `{"spec":{"paused":false}}`)})
	}
	if c := s.Failure(); c != nil && now.Sub(c.LastTransitionTime.Time) > reconcilePatience {
		notes = append(notes, Note{Reason: "NotReconciled", Warning: true, Message: "Cluster API changes no machine: " + strings.ReplaceAll(c.Message, "\n", "; ")})
	}
	for _, name := range s.Evacuated {
		if !slices.Contains(s.KnownDomains(), name) {
			notes = append(notes, Note{Reason: "Placement", Warning: true, Command: s.EvacuateCommand(name, "--undo"),
				Message: fmt.Sprintf("%s is no longer declared but is still marked as evacuated, so a new domain of that name would stay empty", name)})
		}
	}
	return notes
}

// Failure returns the Cluster's condition if Cluster API fails to reconcile its topology.
func (s Subject) Failure() *metav1.Condition {
	c := meta.FindStatusCondition(s.Cluster.Status.Conditions, clusterv1.ClusterTopologyReconciledCondition)
	if c == nil || c.Reason != clusterv1.ClusterTopologyReconciledFailedReason {
		return nil
	}
	return c
}

func moving(move topology.Move) Note {
	var targets []string
	for _, domain := range slices.Sorted(maps.Keys(move.Targets)) {
		targets = append(targets, fmt.Sprint(move.Targets[domain], " in ", domain))
	}
	kept := "its surplus"
	if len(move.Leaving) > 0 {
		kept = words.List(move.Leaving)
	}
	return Note{Reason: "PoolMoving", Moving: true, Message: fmt.Sprintf("the pool %s keeps %s until it has %s available", move.Pool, kept, words.List(targets))}
}

func (s Subject) unavailable(move topology.Move, domain string, machines []*clusterv1.Machine, now time.Time) []Note {
	i := slices.IndexFunc(machines, func(m *clusterv1.Machine) bool {
		return !inventory.IsAvailable(m) && m.DeletionTimestamp.IsZero() && now.Sub(m.CreationTimestamp.Time) > provisionPatience
	})
	if i < 0 || inventory.Available(machines) >= move.Targets[domain] {
		return nil
	}
	return []Note{{Reason: "PoolStuck", Warning: true, Command: s.Kubectl("delete", "machine", machines[i].Name),
		Message: fmt.Sprintf("the pool %s waits for the Machine %s, which is not available; evacuate %s if that is at fault, or have the Machine made again", move.Pool, machines[i].Name, domain)}}
}

// waits are the steps of a deletion that a dead node never finishes, with the annotations that skip them.
var waits = map[string]struct{ step, skip string }{
	clusterv1.MachineDeletingDrainingNodeReason:           {"its node to drain", clusterv1.ExcludeNodeDrainingAnnotation},
	clusterv1.MachineDeletingWaitingForVolumeDetachReason: {"its volumes to detach", clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation},
}

// draining tells of the Machines that are on their way out of an evacuated domain.
func (s Subject) draining(now time.Time) []Note {
	var notes []Note
	for i := range s.Live.Machines {
		m := &s.Live.Machines[i]
		if m.DeletionTimestamp.IsZero() || !s.IsEvacuated(m.Spec.FailureDomain) {
			continue
		}
		notes = append(notes, Note{Reason: "Draining", Moving: true, Message: "Machines in " + m.Spec.FailureDomain + " are being deleted"})
		if now.Sub(m.DeletionTimestamp.Time) <= deletePatience {
			continue
		}
		stuck := Note{Reason: "DeletionStuck", Warning: true, Command: s.Kubectl("describe", "machine", m.Name),
			Message: fmt.Sprintf("the Machine %s has not gone; its Deleting condition says what it waits for", m.Name)}
		if c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineDeletingCondition); c != nil && waits[c.Reason].skip != "" {
			stuck.Message = fmt.Sprintf("the Machine %s waits for %s; if the machine is dead, skip that", m.Name, waits[c.Reason].step)
			stuck.Command = s.Kubectl("annotate", "machine", m.Name, waits[c.Reason].skip+"=true")
		}
		notes = append(notes, stuck)
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(notes)
}
