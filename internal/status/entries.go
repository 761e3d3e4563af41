package status

import (
	"fmt"
	"maps"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/words"
)

// entryNotes words the waits that concern single Machines.
func (s Subject) entryNotes(live cluster.Live, now time.Time) (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(s.Entries)) {
		for _, w := range s.Entries[name].Waits {
			note := s.entryNote(w, live)
			if note.Reason == "" && s.Patience.Exceeded(w.Since, now) {
				note.Reason, note.Warning = "PoolStuck", true
				note.Message += " (since " + stamp(w.Since) + ")"
			} else if note.Reason == "" {
				note.Reason, note.Moving, note.Command = "PoolMoving", true, ""
			}
			notes = append(notes, note)
		}
	}
	return notes
}

// entryNote leaves the reason empty for a wait that should pass by itself before long.
func (s Subject) entryNote(w engine.Wait, live cluster.Live) Note {
	t, md := s.Topology, live.DeploymentOf(w.Entry).Name
	describe := t.Kubectl("describe", "machinedeployment", md)
	switch w.For {
	case engine.MachineStatus:
		return Note{Command: t.Kubectl("describe", "cluster", t.Cluster.Name),
			Message: "the state of the Machines of " + md + " is not known, so no pool rolls or shrinks until Cluster API has found their Nodes"}
	case engine.Scaling:
		return Note{Command: t.Kubectl("scale", "machinedeployment", md, fmt.Sprint("--replicas=", w.Machines)),
			Message: fmt.Sprintf("faultline is yet to scale the MachineDeployment %s to %d; if that lasts, check its log", md, w.Machines)}
	case engine.CurrentSet:
		return Note{Command: describe, Message: "the MachineDeployment " + md + " needs a Machine of its new template, and is yet to make the MachineSet for that"}
	case engine.Successor:
		return Note{Command: describe, Message: fmt.Sprintf("replacing the Machine %s, which goes once its successor in %s is available", w.Machine, w.Domain)}
	case engine.ReplacementStart:
		return Note{Reason: "PoolWaiting", Message: fmt.Sprintf(
			"the Machine %s is replaced once its pool replaces no other, and %s neither rolls nor waits for its upgrade", w.Machine, md)}
	case engine.ManualRemediation:
		return Note{Reason: "PoolWaiting", Command: t.ReplaceCommand(w.Machine), Message: fmt.Sprintf(
			"the Machine %s is unhealthy, and is not remediated since it is outdated under the OnDelete strategy; replace it, which deletes it", w.Machine)}
	case engine.DeleteMarks:
		candidates := live.Unmarked(w.Entry)
		return Note{
			Reason: "PoolWaiting", Command: t.Kubectl("annotate", "machine", candidates[len(candidates)-1], clusterv1.DeleteMachineAnnotation+"="),
			Message: fmt.Sprintf("%s has %s too many, and its machineDeletion is Manual; choose among %s, and once a Machine's data is safe, mark it so that it is deleted",
				w.Entry, words.Count(w.Machines, "Machine"), words.List(candidates)),
		}
	}
	reason, state := "RolloutWaiting", "is outdated"
	if w.For == engine.ManualRepair {
		reason, state = "PoolWaiting", "is not available"
	}
	return Note{Reason: reason, Command: t.ReplaceCommand(w.Machine),
		Message: fmt.Sprintf("the Machine %s %s, and its machineDeletion is Manual; once its data is safe, replace it, which deletes it", w.Machine, state)}
}
