package controlplane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Wait is what a control plane that is out of balance waits for.
type Wait string

// The waits. A control plane that needs nothing has none.
const (
	// ForMachines is a replacement or a rollout that is under way.
	ForMachines Wait = "Machines"
	// ForPlace is a turn among the fleet's control planes.
	ForPlace Wait = "Place"
	// ForProvider is a change of domains that the infrastructure provider has yet to follow.
	ForProvider Wait = "Provider"
	// ForClusterAPI is other work on the control plane, or a status that has yet to show the last step.
	ForClusterAPI Wait = "ClusterAPI"
	// ForTime passes with nothing but time.
	ForTime Wait = "Time"
	// ForUser does not pass by itself.
	ForUser Wait = "User"
)

// hold is a wait with its words.
type hold struct {
	wait Wait
	note status.Note
}

func (h hold) decision(marks Marks) Decision {
	return Decision{Marks: marks, Wait: h.wait, Notes: []status.Note{h.note}}
}

func first(holds ...func() *hold) *hold {
	for _, check := range holds {
		if h := check(); h != nil {
			return h
		}
	}
	return nil
}

// stuck is a hold that only the user can end.
func (s Situation) stuck(command, format string, args ...any) *hold {
	return &hold{ForUser, status.Note{Reason: "RebalanceStuck", Warning: true, Command: command,
		Message: fmt.Sprintf("the control plane is not spread over %s, and ", words.List(s.domains())) + fmt.Sprintf(format, args...)}}
}

// waiting is a hold that should pass by itself.
func (s Situation) waiting(wait Wait, format string, args ...any) *hold {
	return &hold{wait, status.Note{Reason: "RebalanceWaiting", Moving: true,
		Message: fmt.Sprintf("the control plane will be spread over %s once ", words.List(s.domains())) + fmt.Sprintf(format, args...)}}
}

// replacing words a replacement that is under way.
func (s Situation) replacing(r Replacement) *hold {
	if h := first(s.quorumLost, s.blocked); h != nil {
		return h
	}
	if s.Patience.Exceeded(r.Since.Time, s.Now) && !slices.ContainsFunc(s.Members, s.isStarting) {
		return &hold{ForUser, status.Note{Reason: "RebalanceStuck", Warning: true, Command: s.Topology.Kubectl("describe", strings.ToLower(s.Object.Kind.Kind), s.Object.Name),
			Message: fmt.Sprintf("the control plane has been replacing the Machine %s since %s; its conditions say what it waits for", r.Machine, r.Since.UTC().Format(time.RFC3339))}}
	}
	message := fmt.Sprintf("replacing the Machine %s to spread the control plane over %s", r.Machine, words.List(s.domains()))
	if m := s.member(r.Machine); m != nil && isRequested(m) {
		message = fmt.Sprintf("replacing the control plane's Machine %s, as requested", r.Machine)
	}
	return &hold{ForMachines, status.Note{Reason: "Rebalancing", Moving: true, Message: message}}
}

// rollingOut words a rollout by age, as an earlier release began them.
func (s Situation) rollingOut() *hold {
	return cmp.Or(first(s.quorumLost, s.blocked),
		&hold{ForMachines, status.Note{Reason: "Rebalancing", Moving: true, Message: "the control plane is rolling out over " + words.List(s.domains())}})
}

func (s Situation) paused() *hold {
	if annotations.IsPaused(s.Topology.Cluster, s.Object) || annotations.HasPaused(s.Topology.Cluster) {
		return s.waiting(ForUser, "it is no longer paused")
	}
	return nil
}

// unoffered is for a moment at which a new Machine would not land where it should.
func (s Situation) unoffered() *hold {
	offered := Offered(s.Topology.Cluster)
	switch {
	case len(s.Undefined) > 0:
		return s.waiting(ForProvider, "the provider has the new definition of %s", words.List(s.Undefined))
	case slices.Equal(offered, s.domains()):
		return nil
	case s.Limits.Lagging != "" && (s.Quirks.KeepsDomains || !sets.New(offered...).HasAll(s.domains()...)):
		h := s.stuck("", "the provider offers it %s: %s", words.List(offered), s.Limits.Lagging)
		h.wait = ForProvider
		return h
	}
	return s.waiting(ForProvider, "the provider's status.failureDomains agrees; it has %s", words.List(offered))
}

// stillOffered tells of the domains that have no member now, but could be given the next one.
func (s Situation) stillOffered() []status.Note {
	withdrawn := sets.List(sets.New(Offered(s.Topology.Cluster)...).Delete(s.domains()...))
	if len(withdrawn) == 0 {
		return nil
	}
	message := fmt.Sprintf("the provider still offers the control plane %s, so its next Machine may land there", words.List(withdrawn))
	if s.Quirks.KeepsDomains {
		message += ": " + s.Limits.Lagging
	}
	return []status.Note{{Reason: StillOffered, Warning: s.Quirks.KeepsDomains, Message: message}}
}

// StillOffered is the reason of the note about a withdrawn domain that the provider goes on offering.
const StillOffered = "DomainStillOffered"

// busy does not wait for the workers: their upgrade can be deferred for good, or be stuck in the domain that is being left.
func (s Situation) busy() *hold {
	reconciled := conditions.Get(s.Topology.Cluster, clusterv1.ClusterTopologyReconciledCondition)
	switch {
	case s.rolling() && s.Object.Marks().Domains == s.mark():
		return s.rollingOut()
	case s.rolling():
		return s.waiting(ForClusterAPI, "it has finished scaling or rolling out")
	case reconciled == nil || reconciled.ObservedGeneration != s.Topology.Cluster.Generation:
		return s.waiting(ForClusterAPI, "Cluster API has reconciled the topology")
	case s.Object.EtcdUnhealthy:
		return s.waiting(ForClusterAPI, "etcd is healthy")
	}
	return nil
}

// rolling reports whether the control plane is scaling, upgrading or rolling out, or its status is yet to tell.
func (s Situation) rolling() bool {
	o := s.Object
	return !o.Observed || o.RollingOut || int(o.Replicas) != len(s.Members) || o.UpToDate != o.Replicas ||
		slices.ContainsFunc(s.Members, func(m *clusterv1.Machine) bool {
			return isDeleting(m) || m.CreationTimestamp.Time.Before(o.After) && !o.After.After(s.Now)
		})
}

// reserved is for a well-placed Machine that the user has marked, which would go in place of the misplaced one.
func (s Situation) reserved() *hold {
	misplaced := s.layout().misplaced()
	for _, m := range s.Members {
		if isMarkedByUser(m) && !slices.Contains(misplaced, m) {
			return s.stuck(s.Topology.Kubectl("annotate", "machine", m.Name, clusterv1.DeleteMachineAnnotation+"-"),
				"the well-placed Machine %s would be removed first, since it has the annotation %s; delete that Machine, or remove the annotation", m.Name, clusterv1.DeleteMachineAnnotation)
		}
	}
	return nil
}

// tried keeps rebalancing from looping.
func (s Situation) tried() *hold {
	if s.Object.Marks().Domains != s.mark() {
		return nil
	}
	return s.stuck(s.Topology.Kubectl("annotate", strings.ToLower(s.Object.Kind.Kind), s.Object.Name, api.RebalancingAnnotation+"-"),
		"a rollout for that did not help, so there will be no other; find out why new Machines land elsewhere, then allow one more")
}
