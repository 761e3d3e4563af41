package classes

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// applicableDefinitions takes the control plane out of the selectors that no longer match it, and drops what then
// selects nothing. Cluster API refuses a selector with any part that matches nothing.
func applicableDefinitions(definitions []clusterv1.PatchDefinition, spec clusterv1.ClusterClassSpec) []clusterv1.PatchDefinition {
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
	if ptr.Deref(parts.ControlPlane, false) && selectsControlPlane(s, spec) {
		return true
	}
	if ptr.Deref(parts.InfrastructureCluster, false) && matches(s, spec.Infrastructure.TemplateRef) {
		return true
	}
	if selected := parts.MachineDeploymentClass; selected != nil {
		for _, c := range spec.Workers.MachineDeployments {
			if matchesClassName(selected.Names, c.Class) && matches(s, c.Infrastructure.TemplateRef, c.Bootstrap.TemplateRef) {
				return true
			}
		}
	}
	if selected := parts.MachinePoolClass; selected != nil {
		for _, c := range spec.Workers.MachinePools {
			if matchesClassName(selected.Names, c.Class) && matches(s, c.Infrastructure.TemplateRef, c.Bootstrap.TemplateRef) {
				return true
			}
		}
	}
	return false
}

func selectsControlPlane(s clusterv1.PatchSelector, spec clusterv1.ClusterClassSpec) bool {
	return matches(s, spec.ControlPlane.TemplateRef, spec.ControlPlane.MachineInfrastructure.TemplateRef)
}

func matches(s clusterv1.PatchSelector, refs ...clusterv1.ClusterClassTemplateReference) bool {
	return slices.ContainsFunc(refs, func(ref clusterv1.ClusterClassTemplateReference) bool {
		return ref.APIVersion == s.APIVersion && ref.Kind == s.Kind
	})
}

// matchesClassName reports whether a worker class is among names, which may start or end with '*'.
func matchesClassName(names []string, class string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		prefix, suffix, hasWildcard := strings.Cut(name, "*")
		if !hasWildcard {
			return name == class
		}
		return strings.HasPrefix(class, prefix) && strings.HasSuffix(class, suffix)
	})
}
