package classes

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// narrow takes the control plane out of the selectors that no longer match it, and drops what then
// selects nothing. Cluster API refuses a selector with any part that matches nothing.
func narrow(definitions []clusterv1.PatchDefinition, spec clusterv1.ClusterClassSpec) []clusterv1.PatchDefinition {
	var kept []clusterv1.PatchDefinition
	for _, d := range definitions {
		if ptr.Deref(d.Selector.MatchResources.ControlPlane, false) && !selectsControlPlane(d.Selector, spec) {
			d.Selector.MatchResources.ControlPlane = nil
		}
		if selects(d.Selector, spec) {
			kept = append(kept, d)
		}
	}
	return kept
}

// selects reports whether a selector matches any template of a ClusterClass.
func selects(s clusterv1.PatchSelector, spec clusterv1.ClusterClassSpec) bool {
	parts := s.MatchResources
	found := ptr.Deref(parts.ControlPlane, false) && selectsControlPlane(s, spec) ||
		ptr.Deref(parts.InfrastructureCluster, false) && matches(s, spec.Infrastructure.TemplateRef)
	for _, c := range spec.Workers.MachineDeployments {
		found = found || parts.MachineDeploymentClass != nil && named(parts.MachineDeploymentClass.Names, c.Class) &&
			matches(s, c.Infrastructure.TemplateRef, c.Bootstrap.TemplateRef)
	}
	for _, c := range spec.Workers.MachinePools {
		found = found || parts.MachinePoolClass != nil && named(parts.MachinePoolClass.Names, c.Class) &&
			matches(s, c.Infrastructure.TemplateRef, c.Bootstrap.TemplateRef)
	}
	return found
}

func selectsControlPlane(s clusterv1.PatchSelector, spec clusterv1.ClusterClassSpec) bool {
	return matches(s, spec.ControlPlane.TemplateRef, spec.ControlPlane.MachineInfrastructure.TemplateRef)
}

func matches(s clusterv1.PatchSelector, refs ...clusterv1.ClusterClassTemplateReference) bool {
	return slices.ContainsFunc(refs, func(ref clusterv1.ClusterClassTemplateReference) bool {
		return ref.APIVersion == s.APIVersion && ref.Kind == s.Kind
	})
}

// named reports whether a worker class is among names, which may start or end with '*'.
func named(names []string, class string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		before, after, wild := strings.Cut(name, "*")
		return name == class || wild && strings.HasPrefix(class, before) && strings.HasSuffix(class, after)
	})
}
