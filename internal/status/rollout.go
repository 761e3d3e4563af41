package status

import (
	"fmt"
	"slices"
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
		note, advice, timed := s.rolloutNote(w, live)
		switch ill := firstUnavailable(live.Machines[w.Entry]); {
		case note.Message == "":
			continue
		case timed && (s.Patience.Exhausted(w.Since, now) || ill != nil && s.Patience.Overdue(ill, now)):
			note.Reason, note.Warning = "RolloutStuck", true
			note.Message += advice + " (since " + stamp(w.Since) + ")"
		case note.Reason == "":
			note.Reason, note.Moving, note.Command = "RollingOut", true, ""
		}
		notes = append(notes, note)
	}
	return slices.Compact(notes)
}

// rolloutNote says what a rollout waits for and what frees it. timed says that the wait should pass by itself before long.
// advice ends the message once the wait is stuck; before that it would read as a failure.
func (s Subject) rolloutNote(w pool.Wait, live entries.Live) (note Note, advice string, timed bool) {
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
	remedies := "evacuate " + w.Domain + ", or have the Machine made again"
	switch w.For {
	case pool.Replacement:
		if ill == nil {
			return Note{Command: mend, Message: fmt.Sprintf("the rollout is replacing the Machines of %s in %s", culprit, w.Domain)}, "", true
		}
		return Note{Command: mend, Message: fmt.Sprintf("the rollout in %s waits for %s", w.Domain, culprit)},
			"; if that does not become available, revert the change, " + remedies, true
	case pool.OtherDomain:
		return Note{Command: mend, Message: fmt.Sprintf("the rollout does not start in %s while %s in %s is not available, since two domains would then have unavailable machines",
			r.Next, culprit, w.Domain)}, "; if that lasts, " + remedies, true
	case pool.Version:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once the control plane is upgraded"}, "", true
	case pool.Gates:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once Cluster API has seen the change in every domain, and faultline holds the others back"}, "", true
	case pool.Soak:
		if r.Turn.Stage == pool.Recovering {
			return Note{Reason: "RolloutWaiting", Message: "the soak of " + w.Domain + " starts again once its machines are available"}, "", false
		}
		return Note{Message: fmt.Sprintf("%s soaks until %s, and %s is next", w.Domain, stamp(w.Until), r.Next)}, "", false
	case pool.Approval:
		return Note{Reason: "RolloutWaiting", Command: command("approve"), Message: fmt.Sprintf("the rollout needs approval to go on from %s to %s", r.Turn.Domain, r.Next)}, "", false
	case pool.Resumption:
		return Note{Reason: "RolloutWaiting", Command: command("resume"), Message: "the rollout is paused"}, "", false
	}
	return Note{}, "", false
}
