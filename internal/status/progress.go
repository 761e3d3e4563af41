package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// What takes longer than this is called stuck.
const (
	deletePatience    = 5 * time.Minute
	reconcilePatience = 30 * time.Second
)

// Progress says what the workers are moving to, and what holds that up. A note has no count that
// changes along the way, since each new one is an Event.
func (s Subject) Progress(now time.Time) []Note {
	var notes []Note
	live := cluster.NewLive(s.Topology.Cluster, s.Live)
	for _, p := range s.Pools {
		notes = append(notes, s.poolNotes(p, live, now)...)
	}
	notes = slices.Concat(notes, s.rolloutNotes(live, now), s.entryNotes(live, now), s.upgradeNotes(live), s.draining(live.Deployments, now))
	if (len(notes) > 0 || s.Pending) && annotations.IsPaused(s.Topology.Cluster, s.Topology.Cluster) {
		command := s.Topology.Kubectl("patch", "cluster", s.Topology.Cluster.Name, "--type=merge", "-p", `{"spec":{"paused":false}}`)
		if annotations.HasPaused(s.Topology.Cluster) {
			command = s.Topology.Kubectl("annotate", "cluster", s.Topology.Cluster.Name, clusterv1.PausedAnnotation+"-")
		}
		notes = append(notes, Note{Reason: "Paused", Warning: true, Message: "nothing moves while the Cluster is paused", Command: command})
	}
	notes = slices.Concat(s.holdNotes(live, now), notes, s.evacuationNotes(now))
	if c := cluster.ReconcileFailure(s.Topology.Cluster); c != nil && now.Sub(c.LastTransitionTime.Time) > reconcilePatience {
		notes = append(notes, Note{Reason: "NotReconciled", Warning: true, Message: "Cluster API changes no machine: " + strings.ReplaceAll(c.Message, "\n", "; ")})
	}
	for _, name := range s.Topology.Layout.Evacuated {
		if !slices.Contains(s.Topology.Layout.KnownDomains(), name) {
			notes = append(notes, Note{Reason: "Placement", Warning: true, Command: s.Topology.EvacuateCommand(name, "--undo"),
				Message: fmt.Sprintf("%s is no longer declared but is still marked as evacuated, so a new domain of that name would stay empty", name)})
		}
	}
	return notes
}

// PendingNote is for a Cluster that admission would now store otherwise than it is.
func (s Subject) PendingNote(now time.Time) Note {
	const behind = "the Cluster's entries are yet to be brought up to date; "
	if s.Patience.Exceeded(cluster.LastWrite(s.Topology.Cluster, now), now) {
		return Note{Reason: "PendingStuck", Warning: true, Message: behind + "check faultline's log, and that its webhook is installed"}
	}
	return Note{Reason: "Pending", Moving: true, Message: behind + "if that lasts, check faultline's log and that its webhook is installed"}
}
