package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/words"
)

// rolloutNotes words a rollout's waits. Those that are the controller's pass too quickly to tell of.
func (s Subject) rolloutNotes(live entries.Live, now time.Time) []Note {
	if s.Rollout == nil {
		return nil
	}
	var notes []Note
	for _, w := range s.Rollout.Waits {
		note, timed := s.rolloutNote(w, live)
		switch ill := firstUnavailable(live.Machines[w.Entry]); {
		case note.Message == "":
			continue
		case timed && (s.Patience.Exhausted(w.Since, now) || ill != nil && s.Patience.Overdue(ill, now)):
			note.Reason, note.Warning = "RolloutStuck", true
			note.Message += " (since " + stamp(w.Since) + ")"
		case note.Reason == "":
			// Advice on a wait that is in good time would read as a failure.
			note.Message, _, _ = strings.Cut(note.Message, "; if that")
			note.Reason, note.Moving, note.Command = "RollingOut", true, ""
		}
		notes = append(notes, note)
	}
	return slices.Compact(notes)
}

// rolloutNote says what a rollout waits for and what frees it. timed says that the wait should pass by itself before long.
func (s Subject) rolloutNote(w pool.Wait, live entries.Live) (note Note, timed bool) {
	t, r := s.Topology, s.Rollout
	command := func(verb string) string {
		return words.Command("faultline", "rollout", verb, "-n", t.Cluster.Namespace, t.Cluster.Name)
	}
	describeCluster, ill := t.Kubectl("describe", "cluster", t.Cluster.Name), firstUnavailable(live.Machines[w.Entry])
	culprit, mend := "the entry "+w.Entry, describeCluster
	if ill != nil {
		culprit, mend = "the Machine "+ill.Name, t.Kubectl("delete", "machine", ill.Name)
	} else if md := live.Deployments[w.Entry]; md != nil {
		culprit, mend = "the MachineDeployment "+md.Name, t.Kubectl("describe", "machinedeployment", md.Name)
	}
	switch w.For {
	case pool.Replacement:
		if ill == nil {
			return Note{Command: mend, Message: fmt.Sprintf("the rollout is replacing the Machines of %s in %s", culprit, w.Domain)}, true
		}
		return Note{Command: mend, Message: fmt.Sprintf("the rollout in %s waits for %s; if that does not become available, "+
			"revert the change, evacuate %[1]s, or have the Machine made again", w.Domain, culprit)}, true
	case pool.OtherDomain:
		return Note{Command: mend, Message: fmt.Sprintf("the rollout does not start in %s while %s in %s is not available, since two domains would then have unavailable machines; "+
			"if that lasts, evacuate %[3]s, or have the Machine made again", r.Next, culprit, w.Domain)}, true
	case pool.Version:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once the control plane is upgraded"}, true
	case pool.Gates:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once Cluster API has seen the change in every domain, and faultline holds the others back"}, true
	case pool.Soak:
		if r.Turn.Stage == pool.Recovering {
			return Note{Reason: "RolloutWaiting", Message: "the soak of " + w.Domain + " starts again once its machines are available"}, false
		}
		return Note{Message: fmt.Sprintf("%s soaks until %s, and %s is next", w.Domain, stamp(w.Until), r.Next)}, false
	case pool.Approval:
		return Note{Reason: "RolloutWaiting", Command: command("approve"), Message: fmt.Sprintf("the rollout needs approval to go on from %s to %s", r.Turn.Domain, r.Next)}, false
	case pool.Resumption:
		return Note{Reason: "RolloutWaiting", Command: command("resume"), Message: "the rollout is paused"}, false
	}
	return Note{}, false
}
