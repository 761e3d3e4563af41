package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/words"
)

// entryNotes words the waits of the gate engine, which concern one entry or one Machine.
func (r reporter) entryNotes() (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(r.Entries)) {
		for _, w := range r.Entries[name].Waits {
			switch {
			case w.IsForWorkloads():
				notes = append(notes, r.workloadNotes(w, "the shrinking of "+w.Entry, PoolWaiting, PoolStuck)...)
			case w.IsOpenEnded():
				notes = append(notes, r.openEndedEntryNote(w))
			default:
				notes = append(notes, r.timedNote(w, r.timedEntryWait(w), PoolMoving, PoolStuck))
			}
		}
	}
	return notes
}

func (r reporter) timedEntryWait(w engine.Wait) timed {
	md := r.live.DeploymentOf(w.Entry).Name
	describe := r.State.Kubectl("describe", "machinedeployment", md)
	switch w.For {
	case engine.MachineStatus:
		return timed{
			message: "the state of the Machines of " + md + " is not known, so no pool rolls or shrinks until Cluster API has found their Nodes",
			command: r.describeCluster(),
		}
	case engine.Scaling:
		return timed{
			message: fmt.Sprintf("faultline is yet to scale the MachineDeployment %s to %d; if that lasts, check its log", md, w.Machines),
			command: r.State.Kubectl("scale", "machinedeployment", md, fmt.Sprint("--replicas=", w.Machines)),
		}
	case engine.CurrentSet:
		return timed{message: "the MachineDeployment " + md + " needs a Machine of its new template, and is yet to make the MachineSet for that", command: describe}
	case engine.Successor:
		t := timed{message: fmt.Sprintf("replacing the Machine %s, which goes once its successor in %s is available", w.Machine, w.Domain), command: describe}
		if r.hasUnmetGates(w.Entry) {
			t.message += "; it waits for " + machineAndGates(r.live.FirstUnavailable(w.Entry))
		}
		return t
	}
	return timed{message: unworded(w), command: describe}
}

func (r reporter) openEndedEntryNote(w engine.Wait) Note {
	const manual = "the Machine %s %s, and its machineDeletion is Manual; once its data is safe, replace it, which deletes it"
	switch replace := r.State.ReplaceCommand(w.Machine); w.For {
	case engine.ReplacementStart:
		return waiting(PoolWaiting, "the Machine %s is replaced once its pool replaces no other, and %s has no failed Machine too many, and neither rolls nor waits for its upgrade",
			w.Machine, r.live.DeploymentOf(w.Entry).Name)
	case engine.ManualRemediation:
		return waiting(PoolWaiting, "the Machine %s is unhealthy, and is not remediated since it is outdated under the OnDelete strategy; replace it, which deletes it",
			w.Machine).run(replace)
	case engine.ManualRepair:
		return waiting(PoolWaiting, manual, w.Machine, "is not available").run(replace)
	case engine.ManualUpdate:
		return waiting(RolloutWaiting, manual, w.Machine, "is outdated").run(replace)
	case engine.DeleteMarks:
		return waiting(PoolWaiting, "%s has %s too many, and its machineDeletion is Manual; choose among %s, and once a Machine's data is safe, mark it so that it is deleted",
			w.Entry, words.Count(w.Machines, "Machine"), words.List(r.live.Unmarked(w.Entry)),
		).run(r.State.Kubectl("annotate", "machine", w.Machine, clusterv1.DeleteMachineAnnotation+"="))
	}
	return waiting(PoolWaiting, "%s", unworded(w))
}

// unworded keeps a wait that has no sentence yet from passing in silence.
func unworded(w engine.Wait) string {
	return fmt.Sprintf("%s waits for %s", cmp.Or(w.Entry, w.Domain), w.For)
}
