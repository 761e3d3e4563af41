package topology

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// MachinePools returns the Cluster's, sorted by name. One that names no domains has those of its class.
func (t *Topology) MachinePools() []clusterv1.MachinePoolTopology {
	pools := slices.Clone(t.Cluster.Spec.Topology.Workers.MachinePools)
	for i := range pools {
		for _, class := range t.ClusterClass.Spec.Workers.MachinePools {
			if class.Class == pools[i].Class && pools[i].FailureDomains == nil {
				pools[i].FailureDomains = class.FailureDomains
			}
		}
	}
	slices.SortFunc(pools, func(a, b clusterv1.MachinePoolTopology) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

func (t *Topology) checkMachinePools() (errs field.ErrorList) {
	for _, p := range t.MachinePools() {
		for _, domain := range p.FailureDomains {
			if len(t.Layout.FailureDomains) > 0 && t.Layout.Domain(domain) == nil {
				errs = append(errs, refusal.UndeclaredDomain.Invalid(field.NewPath("spec", "topology", "workers", "machinePools").Key(p.Name).Child("failureDomains"), domain,
					"not declared in placement.failureDomains; %s", words.OneOf(domain, t.Layout.DomainNames())))
			}
		}
	}
	return errs
}

// StayingMachinePools words those that an evacuation does not move.
func (t *Topology) StayingMachinePools() (warnings []string) {
	for _, p := range t.MachinePools() {
		stays := slices.DeleteFunc(slices.Clone(p.FailureDomains), func(domain string) bool { return !t.Layout.IsEvacuated(domain) })
		switch {
		case len(stays) > 0:
			warnings = append(warnings, fmt.Sprintf("the MachinePool %s stays in the evacuated %s; to leave, narrow its failureDomains", p.Name, words.List(stays)))
		case len(p.FailureDomains) == 0 && len(t.Layout.Evacuated) > 0:
			warnings = append(warnings, fmt.Sprintf("the MachinePool %s names no domains and stays where it is, which may be the evacuated %s; to leave, give it failureDomains", p.Name, words.List(t.Layout.Evacuated)))
		}
	}
	return warnings
}
