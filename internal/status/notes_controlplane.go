package status

import (
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// controlPlaneReporter words the wait of one decision about a control plane.
type controlPlaneReporter struct {
	review.ControlPlane
	// object is nil for a wait that needs none.
	object   *cluster.ControlPlane
	decision controlplane.Decision
}

// ControlPlaneNotes says what a control plane is doing or waits for.
func ControlPlaneNotes(c review.ControlPlane, object *cluster.ControlPlane, d controlplane.Decision) []Note {
	r := controlPlaneReporter{c, object, d}
	switch d.Wait {
	case "", controlplane.StatusUpdate, controlplane.ReadableObject:
		return nil // the one passes in a moment, and the other has its warning
	case controlplane.Stranded:
		return r.strandedNotes()
	case controlplane.Schedule:
		return []Note{waiting(RebalanceWaiting, "the control plane is not spread over %s %s", words.List(c.Domains), cluster.NextStart(c.State.Closure))}
	case controlplane.EvacuationEnd:
		return OfWarnings(c.Staying())
	}
	if until := r.startsOnce(); until != "" {
		return []Note{moving(RebalanceWaiting, "the control plane will be spread over %s once %s", words.List(c.Domains), until)}
	}
	return []Note{r.note()}
}

// startsOnce ends the sentence for a wait that comes before a replacement, and should pass by itself. It returns "" for any other.
func (r controlPlaneReporter) startsOnce() string {
	switch r.decision.Wait {
	case controlplane.Creation:
		return "Cluster API has made it"
	case controlplane.Unpause:
		return "it is no longer paused"
	case controlplane.RolloutAfter:
		return "its rollout.after has come"
	case controlplane.NextSecond:
		return "its newest Machine is a second old"
	case controlplane.FleetTurn:
		return "fewer control planes are being rebalanced than serve --max-concurrent-rebalances allows"
	case controlplane.SteadyDomains:
		return "the workers in " + words.List(r.UnsteadyDomains()) + " have been available for a minute"
	case controlplane.MemberAvailability:
		return "the Machine " + r.FirstUnavailable().Name + " is available"
	case controlplane.NewDefinition:
		return "the provider has the new definition of " + words.List(r.Provider.Undefined)
	case controlplane.ReadableDefinition:
		return "faultline can read the provider's definition of " + words.List(r.Provider.Unreadable)
	case controlplane.ProviderOffer:
		return "the provider's status.failureDomains agrees; it has " + words.List(r.Provider.Offered)
	case controlplane.OtherRollout:
		return "it has finished scaling or rolling out"
	case controlplane.TopologyReconcile:
		return "Cluster API has reconciled the topology"
	case controlplane.PendingUpgrade:
		return "Cluster API has handed it the new version, which a lifecycle hook or the workers' upgrade may hold back"
	case controlplane.EtcdHealth:
		return "etcd is healthy"
	}
	return ""
}

func (r controlPlaneReporter) note() Note {
	domains, replacement := words.List(r.Domains), r.decision.Marks.Replacement
	switch r.decision.Wait {
	case controlplane.FleetQueue:
		return moving(Rebalancing, "%s", r.Cost())
	case controlplane.Successor:
		if m := r.Member(replacement.Machine); m != nil && m.ReplacementRequested {
			return moving(Rebalancing, "replacing the control plane's Machine %s, as requested", replacement.Machine)
		}
		if m := r.Member(replacement.Machine); m != nil && m.Stale {
			return moving(Rebalancing, "replacing the control plane's Machine %s, which lacks the present settings of %s", replacement.Machine, m.Domain)
		}
		return moving(Rebalancing, "replacing the Machine %s to spread the control plane over %s", replacement.Machine, domains)
	case controlplane.RolloutByAge:
		return moving(Rebalancing, "the control plane is rolling out over %s", domains)
	case controlplane.DeadMembersDeletion:
		return moving(Rebalancing, "deleting the dead control-plane Machine %s, so that its successor can be made in %s", words.List(r.decision.Dead), domains)
	case controlplane.QuorumReturn:
		return moving(RebalanceWaiting, "the control plane has just lost its quorum of available Machines, and is not moved until that is back")
	case controlplane.QuorumRestore:
		return warning(QuorumStuck, "the control plane has no quorum of available Machines, so nothing can be moved; bring %s back, or restore etcd, before deleting any",
			words.List(controlplane.Names(r.Failed())))
	case controlplane.OverdueSuccessor:
		return warning(RebalanceStuck, "the control plane has been replacing the Machine %s since %s; its conditions say what it waits for",
			replacement.Machine, words.Time(replacement.Since)).run(r.kubectl("describe"))
	case controlplane.FailedMembersRemoval:
		return r.failedMembersNote()
	case controlplane.Withdrawal:
		return r.stillOfferedNote()
	case controlplane.ProviderRepair:
		return r.notSpread("the provider offers it %s: %s", words.List(r.Provider.Offered), r.Limits.Lagging)
	case controlplane.UsersMark:
		name := r.WronglyMarked().Name
		return r.notSpread("the well-placed Machine %s would be removed first, since it has the annotation %s; delete that Machine, or remove the annotation",
			name, clusterv1.DeleteMachineAnnotation).run(r.State.Kubectl("annotate", "machine", name, clusterv1.DeleteMachineAnnotation+"-"))
	case controlplane.RetryPermission:
		return r.notSpread("a rollout for that did not help, so there will be no other; find out why new Machines land elsewhere, then allow one more").
			run(r.kubectl("annotate", api.RebalancingAnnotation+"-"))
	case controlplane.ManualDeletion:
		return r.manualDeletionNote()
	case controlplane.ManualRollout:
		return r.manualRolloutNote()
	}
	return moving(RebalanceWaiting, "the control plane waits for %s", r.decision.Wait)
}

// notSpread is for a wait that only the user can end.
func (r controlPlaneReporter) notSpread(format string, args ...any) Note {
	return warning(RebalanceStuck, "the control plane is not spread over %s, and %s", words.List(r.Domains), fmt.Sprintf(format, args...))
}

// kubectl words a command for the control plane's object.
func (r controlPlaneReporter) kubectl(verb string, args ...string) string {
	return r.State.Kubectl(append([]string{verb, strings.ToLower(r.object.Kind.Kind), r.object.Name}, args...)...)
}

// strandedNotes tell of the members in evacuated domains, where the provider does not let them move.
func (r controlPlaneReporter) strandedNotes() (notes []Note) {
	for _, m := range r.Members {
		if r.IsEvacuated(m) {
			notes = append(notes, warning(RebalanceStuck, "the control-plane Machine %s stays in the evacuated %s: %s", m.Name, m.Domain, r.Limits.Immobile))
		}
	}
	return notes
}

// failedMembersNote names them all in its command, since the control plane adds no Machine beside even one of them.
func (r controlPlaneReporter) failedMembersNote() Note {
	var where []string
	for _, m := range r.Failed() {
		where = append(where, m.Name+" in "+words.Domain(m.Domain, r.IsEvacuated(m)))
	}
	return warning(RebalanceStuck, "the control plane cannot move while it has unavailable Machines: %s; the others have a quorum, so unless a health check removes these, delete them",
		words.List(where)).run(r.State.Kubectl(append([]string{"delete", "machine"}, controlplane.Names(r.Failed())...)...))
}

// stillOfferedNote tells of the domains that have no member now, but could be given the next one.
func (r controlPlaneReporter) stillOfferedNote() Note {
	const format = "the provider still offers the control plane %s, so its next Machine may land there"
	if r.Quirks.KeepsDomains {
		return warning(DomainStillOffered, format+": %s", words.List(r.WithdrawnDomains()), r.Limits.Lagging)
	}
	return waiting(DomainStillOffered, format, words.List(r.WithdrawnDomains()))
}

// manualDeletionNote offers a command only while etcd would outlive it.
func (r controlPlaneReporter) manualDeletionNote() Note {
	note := r.notSpread("%s; %s", r.WhyBlocked(), r.HowToMove())
	if len(r.Members) < 3 || r.Available() < len(r.Members) {
		return note
	}
	return note.run(r.State.Kubectl("delete", "machine", r.NextToGo().Name))
}

func (r controlPlaneReporter) manualRolloutNote() Note {
	after, replaced := r.Cutoff()
	advice, command := "this command rolls it out", r.kubectl("patch", "--type=merge", "-p", marks.JSON(r.object.Kind.AfterPatch(after)))
	if r.Blocker == controlplane.UsersRolloutAfter {
		inTopology := cluster.ControlPlaneKind{AfterPath: []string{"spec", "topology", "controlPlane", "rollout", "after"}}
		advice, command = r.HowToMove(), r.State.Kubectl("patch", "cluster", r.State.Cluster.Name, "--type=merge", "-p", marks.JSON(inTopology.AfterPatch(after)))
	}
	return r.notSpread("%s; %s, which replaces %s", r.WhyBlocked(), advice, words.Count(replaced, "Machine")).run(command)
}
