package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/words"
)

// rolloutNotes words a rollout's waits.
func (s Subject) rolloutNotes(live cluster.Live, now time.Time) []Note {
	if s.Rollout == nil {
		return nil
	}
	var notes []Note
	for _, w := range s.Rollout.Waits {
		note, advice, timed := s.rolloutNote(w, live)
		switch {
		case note.Message == "":
			continue
		case timed && s.Patience.Exceeded(w.Since, now):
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
func (s Subject) rolloutNote(w engine.Wait, live cluster.Live) (note Note, advice string, timed bool) {
	t, r := s.Topology, *s.Rollout
	r.Next, r.Turn.Domain, w.Domain = DomainName(r.Next), DomainName(r.Turn.Domain), DomainName(w.Domain)
	command := func(verb string) string {
		return words.Command("faultline", "rollout", verb, "-n", t.Cluster.Namespace, t.Cluster.Name)
	}
	describeCluster, ill := t.Kubectl("describe", "cluster", t.Cluster.Name), firstUnavailable(live.MachinesOf(w.Entry))
	culprit, mend := "the entry "+w.Entry, describeCluster
	if ill != nil {
		culprit, mend = "the Machine "+ill.Name, t.Kubectl("delete", "machine", ill.Name)
	} else if md := live.DeploymentOf(w.Entry); md != nil {
		culprit, mend = "the MachineDeployment "+md.Name, t.Kubectl("describe", "machinedeployment", md.Name)
	}
	remedies := "evacuate " + w.Domain
	if ill != nil {
		remedies += ", " + lastResort
	}
	switch w.For {
	case engine.Removal:
		return Note{Command: describeCluster, Message: fmt.Sprintf("the rollout is deleting the Machines of %s, which has been replaced", w.Entry)}, "", true
	case engine.UpToDateMachines:
		if md := live.DeploymentOf(w.Entry); md != nil && ptr.Deref(md.Spec.Paused, false) && !cluster.IsPausedByUs(md) {
			return Note{Reason: "RolloutWaiting", Command: t.Kubectl("patch", "machinedeployment", md.Name, "--type=merge", "-p", `{"spec":{"paused":false}}`),
				Message: fmt.Sprintf("the rollout in %s waits for the MachineDeployment %s, which someone else has paused", w.Domain, md.Name)}, "", false
		}
		if ill == nil {
			return Note{Command: mend, Message: fmt.Sprintf("the rollout is replacing the Machines of %s in %s", culprit, w.Domain)}, "", true
		}
		return Note{Command: mend, Message: fmt.Sprintf("the rollout in %s waits for %s", w.Domain, culprit)},
			"; if that does not become available, revert the change, " + remedies, true
	case engine.OtherDomain:
		return Note{Command: mend, Message: fmt.Sprintf("the rollout does not start in %s while %s in %s is not available, since two domains would then have unavailable machines",
			r.Next, culprit, w.Domain)}, "; if that lasts, " + remedies, true
	case engine.HeldDomain:
		return Note{Reason: "RolloutWaiting", Message: "the rollout replaces no Machine in " + w.Domain + " until that has recovered"}, "", false
	case engine.ControlPlaneVersion:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once the control plane is upgraded"}, "", true
	case engine.ControlPlaneRollout:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once the control plane's Machines are up to date"}, "", true
	case engine.ClosedGates:
		return Note{Command: describeCluster, Message: "the rollout starts in " + r.Next + " once Cluster API has seen the change in every domain, and faultline holds the others back"}, "", true
	case engine.Soak:
		return Note{Message: fmt.Sprintf("%s soaks until %s, and %s is next", w.Domain, stamp(w.Until), r.Next)}, "", false
	case engine.SoakRestart:
		return Note{Reason: "RolloutWaiting", Message: "the soak of " + w.Domain + " starts again once its machines are available"}, "", false
	case engine.Approval:
		return Note{Reason: "RolloutWaiting", Command: command("approve"), Message: fmt.Sprintf("the rollout needs approval to go on from %s to %s", r.Turn.Domain, r.Next)}, "", false
	case engine.Resumption:
		return Note{Reason: "RolloutWaiting", Command: command("resume"), Message: "the rollout is paused"}, "", false
	}
	return Note{}, "", false
}

// DomainName words the domain of a turn. An entry that a pool replaces may have none.
func DomainName(name string) string { return cmp.Or(name, "the entries without a domain") }

// domainProgress is nil between rollouts, unless the user has set one up.
func (s Subject) domainProgress() map[string]rollout.Progress {
	if s.Rollout == nil {
		return nil
	}
	for _, progress := range s.Rollout.Domains {
		if progress != rollout.DomainDone && progress != rollout.DomainSkipped || s.Topology.Layout.SetsRollout() {
			return s.Rollout.Domains
		}
	}
	return nil
}

// upgradeNotes name the Machines that no turn will upgrade. Cluster API starts no further upgrade until they have gone.
func (s Subject) upgradeNotes(live cluster.Live) (notes []Note) {
	t := s.Topology
	for _, e := range t.Entries() {
		md := live.DeploymentOf(e.Name)
		if md == nil || !t.HasGate(e) || !live.IsUpgrading(md) {
			continue
		}
		var until string
		switch {
		case live.Entry(e).HasNoShare() && t.IsManual(e) && !t.Layout.IsEvacuated(e.FailureDomain):
			until = "you mark them"
		case t.Layout.IsEvacuated(e.FailureDomain):
			until = "the evacuation of " + e.FailureDomain + " ends"
		case !t.TakesTurns(e) && !entries.IsLeaving(e):
			until = "you replace them"
		default:
			continue
		}
		notes = append(notes, Note{Reason: "RolloutWaiting",
			Message: fmt.Sprintf("the MachineDeployment %s holds the next upgrade, since its Machines keep their version until %s", md.Name, until)})
	}
	return notes
}
