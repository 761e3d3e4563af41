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
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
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
	workers, deployments := s.Live.Workers(), s.Live.ByEntry()
	for _, move := range s.Moves {
		notes = append(notes, moving(move))
		for _, domain := range slices.Sorted(maps.Keys(move.Targets)) {
			name := placement.EntryName(move.Pool, domain)
			if len(workers[name]) < int(move.Targets[domain]) {
				notes = append(notes, s.unmade(name, deployments[name]))
			}
			notes = append(notes, s.unavailable(move, domain, workers[name], now)...)
		}
	}
	notes = append(notes, s.draining(deployments, now)...)
	if (len(notes) > 0 || s.Pending) && annotations.IsPaused(s.Cluster, s.Cluster) {
		command := s.Kubectl("patch", "cluster", s.Cluster.Name, "--type=merge", "-p", `{"spec":{"paused":false}}`)
		if annotations.HasPaused(s.Cluster) {
			command = s.Kubectl("annotate", "cluster", s.Cluster.Name, clusterv1.PausedAnnotation+"-")
		}
		notes = append(notes, Note{Reason: "Paused", Warning: true, Message: "nothing moves while the Cluster is paused", Command: command})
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

// unmade is for an entry with fewer Machines than a move needs.
func (s Subject) unmade(entry string, md *clusterv1.MachineDeployment) Note {
	switch {
	case md == nil:
		return Note{Reason: "PoolMoving", Moving: true, Message: "Cluster API is yet to create " + entry + "; if that lasts, the Cluster's TopologyReconciled condition says why"}
	case annotations.HasPaused(md):
		return Note{Reason: "PoolStuck", Warning: true, Message: "the MachineDeployment " + md.Name + " is paused, so it makes no Machine",
			Command: s.Kubectl("annotate", "machinedeployment", md.Name, clusterv1.PausedAnnotation+"-")}
	}
	return Note{Reason: "PoolMoving", Moving: true, Message: "the MachineDeployment " + md.Name + " is yet to make its Machines; if that lasts, its ScalingUp condition says why"}
}

// Overdue reports whether a Machine should have become available long ago.
func Overdue(m *clusterv1.Machine, now time.Time) bool {
	return !inventory.IsAvailable(m) && m.DeletionTimestamp.IsZero() && now.Sub(m.CreationTimestamp.Time) > provisionPatience
}

func (s Subject) unavailable(move topology.Move, domain string, machines []*clusterv1.Machine, now time.Time) []Note {
	i := slices.IndexFunc(machines, func(m *clusterv1.Machine) bool { return Overdue(m, now) })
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

// draining tells of the Machines that are on their way out of an evacuated domain, an entry that has gone, or the control plane.
func (s Subject) draining(deployments map[string]*clusterv1.MachineDeployment, now time.Time) []Note {
	var notes []Note
	for i := range s.Live.Machines {
		m := &s.Live.Machines[i]
		orphan := m.Labels[api.PoolLabel] != "" && deployments[inventory.EntryOf(m)] == nil
		if m.DeletionTimestamp.IsZero() || !s.IsEvacuated(m.Spec.FailureDomain) && !orphan && (s.Immobile || !inventory.IsControlPlane(m)) {
			continue
		}
		notes = append(notes, Note{Reason: "Draining", Moving: true, Message: "Machines in " + cmp.Or(m.Spec.FailureDomain, "no domain") + " are being deleted"})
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
