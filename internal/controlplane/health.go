package controlplane

import (
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/health"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// isStarting reports whether a Machine is the one that the control plane is adding, and still in good time.
func (s Situation) isStarting(m *clusterv1.Machine) bool {
	return m == s.Members[len(s.Members)-1] && !cluster.IsAvailable(m) && !isDeleting(m) && !s.layout().isOutside(m) && !cluster.Overdue(s.Patience, m, s.Now)
}

// ill returns the members that should be available and are not.
func (s Situation) ill() []*clusterv1.Machine {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m *clusterv1.Machine) bool {
		return cluster.IsAvailable(m) || isDeleting(m) || s.isStarting(m)
	})
}

// flicker is how long a Machine can seem unavailable after one failed call to etcd. That is no reason to advise a restore.
const flicker = time.Minute

func (s Situation) quorumLost() *hold {
	ill := s.ill()
	if len(ill) == 0 || len(ill) < int(cluster.CountAvailable(s.Members)) {
		return nil
	}
	lasting := len(slices.DeleteFunc(slices.Clone(ill), func(m *clusterv1.Machine) bool { return s.Now.Sub(cluster.UnavailableSince(m)) < flicker }))
	if others := int(cluster.CountAvailable(s.Members)) + len(ill) - lasting; lasting < others {
		return &hold{ForClusterAPI, status.Note{Reason: "RebalanceWaiting", Moving: true, Message: "the control plane has just lost its quorum of available Machines, and is not moved until that is back"}}
	}
	return &hold{ForUser, status.Note{Reason: "QuorumStuck", Warning: true,
		Message: fmt.Sprintf("the control plane has no quorum of available Machines, so nothing can be moved; bring %s back, or restore etcd, before deleting any", words.List(names(ill)))}}
}

// blocked is for members that will not come back. The control plane adds no Machine beside even one of
// them, so the command names them all.
func (s Situation) blocked() *hold {
	ill := s.ill()
	if !slices.ContainsFunc(ill, func(m *clusterv1.Machine) bool {
		return s.isEvacuated(m) || s.Patience.Exceeded(cluster.UnavailableSince(m), s.Now)
	}) {
		return nil
	}
	// What keeps faultline from deleting them is what the user should hear of.
	if h := s.unoffered(); h != nil && h.note.Moving && s.Lever() == Rollout && !slices.ContainsFunc(ill, func(m *clusterv1.Machine) bool { return !s.isEvacuated(m) }) {
		return h
	}
	var where []string
	for _, m := range ill {
		where = append(where, m.Name+" in "+status.Domain{Name: m.Spec.FailureDomain, Evacuated: s.isEvacuated(m)}.Title())
	}
	return &hold{ForUser, status.Note{Reason: "RebalanceStuck", Warning: true, Command: s.Topology.Kubectl(append([]string{"delete", "machine"}, names(ill)...)...),
		Message: fmt.Sprintf("the control plane cannot move while it has unavailable Machines: %s; the others have a quorum, so unless a health check removes these, delete them", words.List(where))}}
}

// dead returns the members that have failed in evacuated domains, once deleting them is all that the control plane waits for: the
// others are available and have a quorum, and a successor would land elsewhere.
func (s Situation) dead() []*clusterv1.Machine {
	ill := s.ill()
	if len(ill) == 0 || s.Object == nil || s.Lever() != Rollout || first(s.quorumLost, s.paused, s.unoffered) != nil {
		return nil
	}
	for _, m := range ill {
		failed := health.IsSilent(m) || s.Now.Sub(cluster.UnavailableSince(m)) >= flicker
		if !s.isEvacuated(m) || !failed {
			return nil
		}
	}
	return ill
}

func (s Situation) deleting(marks Marks, dead []*clusterv1.Machine) Decision {
	note := status.Note{Reason: "Rebalancing", Moving: true,
		Message: fmt.Sprintf("deleting the dead control-plane Machine %s, so that its successor can be made in %s", words.List(names(dead)), words.List(s.domains()))}
	return Decision{Marks: marks, Dead: names(dead), Wait: ForClusterAPI, Notes: []status.Note{note}}
}

// unsteady keeps the control plane from moving into a domain that may fail again. Leaving an evacuated one does not wait for that.
func (s Situation) unsteady() *hold {
	unsteady := slices.DeleteFunc(slices.Clone(s.domains()), func(domain string) bool { return !slices.Contains(s.Unsteady, domain) })
	if len(unsteady) == 0 || s.Urgent() {
		return nil
	}
	return s.waiting(ForTime, "the workers in %s have been available for a minute", words.List(unsteady))
}

func (s Situation) unhealthy() *hold {
	if h := s.blocked(); h != nil {
		return h
	}
	// While the control plane rolls, its new Machines are expected to be unavailable.
	i := slices.IndexFunc(s.Members, func(m *clusterv1.Machine) bool { return !cluster.IsAvailable(m) })
	if i < 0 || s.rolling() {
		return nil
	}
	return s.waiting(ForClusterAPI, "the Machine %s is available", s.Members[i].Name)
}

func names(machines []*clusterv1.Machine) []string {
	found := make([]string, len(machines))
	for i, m := range machines {
		found[i] = m.Name
	}
	return found
}
