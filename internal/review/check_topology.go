package review

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

var controlPlanePath = field.NewPath("spec", "topology", "controlPlane")

// checkTopology applies the rules that need more of the Cluster or the ClusterClass than the hooks are sent.
func checkTopology(s *cluster.State) field.ErrorList {
	class, l := field.NewPath("ClusterClass", "spec"), s.Layout
	errs := slices.Concat(checkPoolClasses(s), checkReplicas(s),
		l.CheckOwnLabels(s.Cluster.Spec.Topology.ControlPlane.Metadata.Labels, controlPlanePath.Child("metadata", "labels")),
		l.CheckOwnLabels(s.ClusterClass.Spec.ControlPlane.Metadata.Labels, class.Child("controlPlane", "metadata", "labels")))
	for _, c := range s.ClusterClass.Spec.Workers.MachineDeployments {
		errs = append(errs, l.CheckOwnLabels(c.Metadata.Labels, class.Child("workers", "machineDeployments").Key(c.Class).Child("metadata", "labels"))...)
	}
	return errs
}

// checkPoolClasses refuses a pool whose class the ClusterClass lacks.
func checkPoolClasses(s *cluster.State) field.ErrorList {
	var (
		errs  field.ErrorList
		known []string
	)
	for _, class := range s.ClusterClass.Spec.Workers.MachineDeployments {
		known = append(known, class.Class)
	}
	for _, p := range s.Layout.WorkerPools {
		if !slices.Contains(known, p.Class) {
			errs = append(errs, refusal.UnknownClass.Invalid(placement.PoolPath(p.Name).Child("class"), p.Class,
				"not a MachineDeployment class of the ClusterClass; %s", words.OneOf(p.Class, known)))
		}
	}
	return errs
}

// checkReplicas refuses what Cluster API's CRD lets through, and no machine can be placed for.
func checkReplicas(s *cluster.State) field.ErrorList {
	var errs field.ErrorList
	if n := ptr.Deref(s.Cluster.Spec.Topology.ControlPlane.Replicas, 0); n < 0 {
		errs = append(errs, refusal.InvalidReplicas.Invalid(controlPlanePath.Child("replicas"), n, "a number of machines cannot be negative; use 1, 3, 5 or 7"))
	}
	for _, e := range s.Entries() {
		if n := ptr.Deref(e.Replicas, 0); n < 0 {
			errs = append(errs, refusal.InvalidReplicas.Invalid(placement.WorkerPath(e.Name).Child("replicas"), n, "a number of machines cannot be negative; use 0 or more"))
		}
	}
	return errs
}

// perNodeLabels each name one Node.
var perNodeLabels = []string{
	corev1.LabelHostname, "k0smotron.io/machine-name", "k3s.io/hostname", "k3s.io/internal-ip", "metal3.io/uuid", "rke2.io/hostname", "rke2.io/internal-ip",
}

// checkMistakes finds the mistakes that format 1 let through, and that are therefore refused only in a write that makes them.
func checkMistakes(s *cluster.State) field.ErrorList {
	errs := checkMachinePools(s)
	for _, d := range s.Layout.FailureDomains {
		for _, key := range perNodeLabels {
			if value, set := d.NodeLabels[key]; set {
				errs = append(errs, refusal.InvalidNodeLabel.Invalid(placement.DomainPath(d.Name).Child("nodeLabels").Key(key), value,
					"this label must differ from Node to Node, and every worker in the domain would get this value; remove it"))
			}
		}
	}
	return errs
}

func checkMachinePools(s *cluster.State) (errs field.ErrorList) {
	for _, p := range s.MachinePools() {
		for _, domain := range p.FailureDomains {
			if len(s.Layout.FailureDomains) > 0 && s.Layout.Domain(domain) == nil {
				errs = append(errs, refusal.UndeclaredDomain.Invalid(field.NewPath("spec", "topology", "workers", "machinePools").Key(p.Name).Child("failureDomains"), domain,
					"not declared in placement.failureDomains; %s", words.OneOf(domain, s.Layout.DomainNames())))
			}
		}
	}
	return errs
}

// warnOfMachinePools names those that an evacuation does not move.
func warnOfMachinePools(s *cluster.State) (warnings []string) {
	for _, p := range s.MachinePools() {
		stays := slices.DeleteFunc(slices.Clone(p.FailureDomains), func(domain string) bool { return !s.Layout.IsEvacuated(domain) })
		switch {
		case len(stays) > 0:
			warnings = append(warnings, fmt.Sprintf("the MachinePool %s stays in the evacuated %s; to leave, narrow its failureDomains", p.Name, words.List(stays)))
		case len(p.FailureDomains) == 0 && len(s.Layout.Evacuated) > 0:
			warnings = append(warnings, fmt.Sprintf("the MachinePool %s names no domains and stays where it is, which may be the evacuated %s; to leave, give it failureDomains", p.Name, words.List(s.Layout.Evacuated)))
		}
	}
	return warnings
}
