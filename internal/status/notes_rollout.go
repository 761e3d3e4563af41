package status

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/words"
)

// rolloutNotes words the waits of the rollout engine.
func (r reporter) rolloutNotes() (notes []Note) {
	if r.Rollout == nil {
		return nil
	}
	for _, w := range r.Rollout.Waits {
		switch md := r.live.Deployment(w.Entry); {
		case w.For == engine.CurrentTurn, w.For == engine.Removal && r.waitsForWorkloads(w.Entry):
			// Other waits say as much.
		case w.IsForWorkloads():
			notes = append(notes, r.workloadNotes(w, "the rollout in "+DomainName(w.Domain), RolloutWaiting, RolloutStuck)...)
		case w.For == engine.UpToDateMachines && md != nil && md.Paused && !md.PausedByUs:
			name := r.live.DeploymentOf(w.Entry).Name
			notes = append(notes, waiting(RolloutWaiting, "the rollout in %s waits for the MachineDeployment %s, which someone else has paused", DomainName(w.Domain), name).
				run(r.State.Kubectl("patch", "machinedeployment", name, "--type=merge", "-p", unpausePatch)))
		case w.IsOpenEnded():
			notes = append(notes, r.openEndedRolloutNote(w))
		default:
			notes = append(notes, r.timedNote(w, r.timedRolloutWait(w), RollingOut, RolloutStuck))
		}
	}
	return slices.Compact(notes)
}

func (r reporter) openEndedRolloutNote(w engine.Wait) Note {
	domain, next := DomainName(w.Domain), DomainName(r.Rollout.Next)
	switch w.For {
	case engine.Soak:
		return moving(RollingOut, "%s soaks until %s, and %s is next", domain, words.Time(w.Until), next)
	case engine.SoakRestart:
		return waiting(RolloutWaiting, "the soak of %s starts again once its machines are available", domain)
	case engine.HeldDomain:
		return waiting(RolloutWaiting, "the rollout replaces no Machine in %s until that has recovered", domain)
	case engine.Schedule:
		return r.scheduleNote(w)
	case engine.Staging:
		return r.stagingNote()
	case engine.Approval:
		if !r.Rollout.Turn.UnderWay() {
			return waiting(RolloutWaiting, "the rollout needs approval to start in %s", next).run(r.State.RolloutCommand("approve"))
		}
		return waiting(RolloutWaiting, "the rollout needs approval to go on from %s to %s", DomainName(r.Rollout.Turn.Domain), next).run(r.State.RolloutCommand("approve"))
	case engine.Resumption:
		return waiting(RolloutWaiting, "%s", cluster.WhyClosed(r.State.Closure)).run(r.State.RolloutCommand("resume"))
	}
	return waiting(RolloutWaiting, "%s", unworded(w))
}

func (r reporter) timedRolloutWait(w engine.Wait) timed {
	domain, next := DomainName(w.Domain), DomainName(r.Rollout.Next)
	startsOnce := func(what string) timed {
		return timed{message: "the rollout starts in " + next + " once " + what, command: r.describeCluster()}
	}
	switch w.For {
	case engine.ControlPlaneVersion:
		return startsOnce("the control plane is upgraded")
	case engine.ControlPlaneRollout:
		return startsOnce("the control plane's Machines are up to date")
	case engine.ClosedGates:
		return startsOnce("Cluster API has seen the change in every domain, and faultline holds the others back")
	case engine.ReadableTemplates:
		return startsOnce("faultline can read the pools' templates")
	case engine.Removal:
		return timed{message: "the rollout is deleting the Machines of " + w.Entry + ", which has been replaced", command: r.describeCluster()}
	case engine.UpToDateMachines:
		cause, remedies, command := r.causeIn(w)
		if r.live.FirstUnavailable(w.Entry) == nil {
			return timed{message: fmt.Sprintf("the rollout is replacing the Machines of %s in %s", cause, domain), command: command}
		}
		return timed{
			message: fmt.Sprintf("the rollout in %s waits for %s", domain, cause),
			advice:  "; if that does not become available, revert the change, " + remedies, command: command,
		}
	case engine.OtherDomain:
		cause, remedies, command := r.causeIn(w)
		return timed{
			message: fmt.Sprintf("the rollout does not start in %s while %s in %s is not available, since two domains would then have unavailable machines", next, cause, domain),
			advice:  "; if that lasts, " + remedies, command: command,
		}
	}
	return timed{message: unworded(w), command: r.describeCluster()}
}

// causeIn names the object in a wait's entry that holds the rollout up, with what the user can do about it.
func (r reporter) causeIn(w engine.Wait) (cause, remedies, command string) {
	remedies = "evacuate " + DomainName(w.Domain)
	if m := r.live.FirstUnavailable(w.Entry); m != nil {
		return machineAndGates(m), remedies + ", " + lastResort, r.State.Kubectl("delete", "machine", m.Name)
	}
	if md := r.live.DeploymentOf(w.Entry); md != nil {
		return "the MachineDeployment " + md.Name, remedies, r.State.Kubectl("describe", "machinedeployment", md.Name)
	}
	return "the entry " + w.Entry, remedies, r.describeCluster()
}

// machineAndGates names a Machine that is not available, with the readiness gates that keep it so.
func machineAndGates(m *clusterv1.Machine) string {
	if unmet := cluster.UnmetGates(m); len(unmet) > 0 {
		return fmt.Sprintf("the Machine %s (its readiness gates wait for the condition %s)", m.Name, words.List(unmet))
	}
	return "the Machine " + m.Name
}

func (r reporter) hasUnmetGates(entry string) bool {
	m := r.live.FirstUnavailable(entry)
	return m != nil && len(cluster.UnmetGates(m)) > 0
}

// DomainName names the domain of a turn. An entry that a pool replaces may have none.
func DomainName(name string) string { return cmp.Or(name, "the entries without a domain") }

// upgradeNotes name the Machines that no turn will upgrade. Cluster API starts no further upgrade until they have gone.
func (r reporter) upgradeNotes() (notes []Note) {
	s := r.State
	for _, e := range s.Entries() {
		md := r.live.DeploymentOf(e.Name)
		if md == nil || !s.HasGate(e) || !r.live.IsUpgrading(md) {
			continue
		}
		var until string
		switch {
		case s.Layout.IsEvacuated(e.FailureDomain):
			until = "the evacuation of " + e.FailureDomain + " ends"
		case entries.IsLeaving(e) && s.IsManual(e):
			until = "you mark them"
		case !entries.IsLeaving(e) && !s.TakesTurns(e):
			until = "you replace them"
		default:
			continue
		}
		notes = append(notes, waiting(RolloutWaiting, "the MachineDeployment %s holds the next upgrade, since its Machines keep their version until %s", md.Name, until))
	}
	return notes
}
