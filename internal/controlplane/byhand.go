package controlplane

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// stranded tells of the members in evacuated domains, where the provider does not let them move.
func (s Situation) stranded() []status.Note {
	var notes []status.Note
	for _, m := range s.Members {
		if s.isEvacuated(m) {
			notes = append(notes, status.Note{Reason: "RebalanceStuck", Warning: true,
				Message: fmt.Sprintf("the control-plane Machine %s stays in the evacuated %s: %s", m.Name, m.Spec.FailureDomain, s.Limits.Immobile)})
		}
	}
	return notes
}

// kept offers no command that deletes a member, dead or not.
func (s Situation) kept() []status.Note {
	if h := s.quorumLost(); h != nil {
		return []status.Note{h.note}
	}
	return status.Warned(s.Staying())
}

// reason says why a control plane that could follow its domains is not faultline's to move.
func (s Situation) reason() string {
	switch s.Lever() {
	case OtherKind:
		return "faultline cannot move the kind " + strings.TrimSuffix(s.Topology.ClusterClass.Spec.ControlPlane.TemplateRef.Kind, clusterv1.TemplateSuffix)
	case Pinned:
		return "the topology has its own rollout.after"
	case Disabled:
		return "rebalanceControlPlane is false"
	case Kept:
		return "one of them is in a domain that is evacuated with --keep-control-plane: " + words.List(s.keptBy(s.Topology))
	case Unasked:
		return "faultline moves " + NewlyMovable(s.Topology) + " only once its domains are edited, or with rebalanceControlPlane: true"
	}
	return ""
}

// steps says how the user can move it, with no name of a Machine.
func (s Situation) steps() string {
	if s.Lever() == Pinned {
		return "remove the topology's rollout.after, or set it to a later time"
	}
	if s.Lever() == Kept {
		return "to move it, evacuate again with --keep-control-plane=false"
	}
	l, from := s.layout(), []string{}
	for s.Members = l.members; l.moves() > 0; s.Members = l.members {
		leaving := s.next()
		l, from = l.successor(leaving), append(from, status.Domain{Name: leaving.Spec.FailureDomain}.Title())
	}
	steps := fmt.Sprintf("delete one Machine in %s, each time once all members are available and the provider offers the new domains", strings.Join(from, ", then one in "))
	if len(l.members) < 3 {
		return "to move it by hand, first scale it to 3, so that etcd outlives a deletion; then " + steps
	}
	return "to move it by hand, " + steps
}

// forbidden is for a control plane that is not faultline's to move, or not yet.
func (s Situation) forbidden() *hold {
	lever, object := s.Lever(), s.Topology.Cluster
	switch {
	case lever == OtherKind:
		command := ""
		if len(s.Members) >= 3 && int(cluster.CountAvailable(s.Members)) == len(s.Members) {
			command = s.Topology.Kubectl("delete", "machine", s.next().Name)
		}
		return cmp.Or(s.blocked(), s.stuck(command, "%s; %s", s.reason(), s.steps()))
	case s.Object == nil:
		return s.waiting(ForClusterAPI, "Cluster API has made it")
	case s.rolling() && lever != Rollout:
		return cmp.Or(s.blocked(), s.busy())
	case object.Spec.Topology.ControlPlane.Rollout.After.After(s.Now) || s.Object.After.After(s.Now):
		return s.waiting(ForTime, "its rollout.after has come")
	case lever == Rollout:
		return nil
	}
	after, replaced := Cutoff(s.Members, s.domains())
	if len(s.Stale) > 0 {
		after, replaced = s.Members[len(s.Members)-1].CreationTimestamp.Add(time.Second), len(s.Members)
	}
	resource, name, kind := strings.ToLower(s.Object.Kind.Kind), s.Object.Name, s.Object.Kind
	advice := "this command rolls it out"
	if lever == Pinned {
		resource, name, kind.AfterPath = "cluster", object.Name, []string{"spec", "topology", "controlPlane", "rollout", "after"}
		advice = s.steps()
	}
	patch, _ := json.Marshal(kind.AfterPatch(after)) // it has only a time
	return cmp.Or(s.blocked(), s.stuck(s.Topology.Kubectl("patch", resource, name, "--type=merge", "-p", string(patch)),
		"%s; %s, which replaces %s", s.reason(), advice, words.Count(replaced, "Machine")))
}
