package live

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Gone names the Machines of s that later lacks, by group.
func (s *State) Gone(later *State) map[string][]string {
	gone := map[string][]string{}
	for group, machines := range s.Machines {
		for _, m := range machines {
			if !slices.ContainsFunc(later.Machines[group], func(l clusterv1.Machine) bool { return l.UID == m.UID && l.DeletionTimestamp.IsZero() }) {
				gone[group] = append(gone[group], m.Name)
			}
		}
	}
	return gone
}

// Rolled names the groups whose Machines are to be built differently in later. Unlike Gone, it
// shows a rollout that has not begun.
func (s *State) Rolled(later *State) []string {
	var rolled []string
	before, after := s.ControlPlane.Spec, later.ControlPlane.Spec
	if before.MachineTemplate.Spec.InfrastructureRef != after.MachineTemplate.Spec.InfrastructureRef || before.Version != after.Version ||
		!before.Rollout.After.Equal(&after.Rollout.After) || !equality.Semantic.DeepEqual(before.KubeadmConfigSpec, after.KubeadmConfigSpec) {
		rolled = append(rolled, ControlPlane)
	}
	for name, md := range s.Deployments {
		now, exists := later.Deployments[name]
		a, b := md.Spec.Template.Spec, now.Spec.Template.Spec
		if exists && (md.UID != now.UID || a.FailureDomain != b.FailureDomain || a.Version != b.Version ||
			a.InfrastructureRef != b.InfrastructureRef || a.Bootstrap.ConfigRef != b.Bootstrap.ConfigRef) {
			rolled = append(rolled, name)
		}
	}
	slices.Sort(rolled)
	return rolled
}

// Names lists the Machines of each group, sorted.
func (s *State) Names() map[string][]string {
	found := map[string][]string{}
	for group, machines := range s.Machines {
		for _, m := range machines {
			found[group] = append(found[group], m.Name)
		}
		slices.Sort(found[group])
	}
	return found
}

// Workers names the Machines that are not the control plane's, sorted.
func (s *State) Workers() (names []string) {
	for group, machines := range s.Machines {
		for _, m := range machines {
			if group != ControlPlane {
				names = append(names, m.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}
