package classes

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
)

// Class is one way to build the control plane.
type Class struct {
	Name string `json:"name"`
	// MachineSpec is merged into spec.template.spec of the control plane's machine template.
	MachineSpec Overlay `json:"machineSpec,omitempty"`
	// ControlPlaneSpec is merged into spec.template.spec of the control-plane template.
	ControlPlaneSpec Overlay `json:"controlPlaneSpec,omitempty"`
	// FailureDomains are the only domains in which the class is offered. Nil means all.
	FailureDomains []string `json:"failureDomains,omitempty"`

	// These three replace the fields of the ClusterClass's spec.controlPlane.
	MachineInfrastructure *clusterv1.ControlPlaneClassMachineInfrastructureTemplate `json:"machineInfrastructure,omitempty"`
	TemplateRef           *clusterv1.ClusterClassTemplateReference                  `json:"templateRef,omitempty"`
	HealthCheck           *clusterv1.ControlPlaneClassHealthCheck                   `json:"healthCheck,omitempty"`
	// Patches are for this class alone. SkipPatches names the ClusterClass's patches that it does without.
	Patches     []clusterv1.ClusterClassPatch `json:"patches,omitempty"`
	SkipPatches []string                      `json:"skipPatches,omitempty"`
}

// Overlay is a JSON merge patch, by top-level field.
type Overlay = map[string]json.RawMessage

// Derived reports whether the class needs a ClusterClass of its own.
func (c Class) Derived() bool {
	return c.MachineInfrastructure != nil || c.TemplateRef != nil || c.HealthCheck != nil || c.Patches != nil || c.SkipPatches != nil
}

// Templates lists the templates that the class names, by the fields that name them.
func (c Class) Templates() map[string]clusterv1.ClusterClassTemplateReference {
	refs := map[string]clusterv1.ClusterClassTemplateReference{}
	if c.TemplateRef != nil {
		refs["templateRef"] = *c.TemplateRef
	}
	if c.MachineInfrastructure != nil {
		refs["machineInfrastructure.templateRef"] = c.MachineInfrastructure.TemplateRef
	}
	if c.HealthCheck != nil && c.HealthCheck.Remediation.TemplateRef.IsDefined() {
		refs["healthCheck.remediation.templateRef"] = clusterv1.ClusterClassTemplateReference(c.HealthCheck.Remediation.TemplateRef)
	}
	return refs
}

// controlPlane returns a ClusterClass's control plane as the class makes it.
func (c Class) controlPlane(base clusterv1.ControlPlaneClass) clusterv1.ControlPlaneClass {
	base.MachineInfrastructure = ptr.Deref(c.MachineInfrastructure, base.MachineInfrastructure)
	base.TemplateRef = ptr.Deref(c.TemplateRef, base.TemplateRef)
	base.HealthCheck = ptr.Deref(c.HealthCheck, base.HealthCheck)
	return base
}

func (c Class) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(validation.IsDNS1123Label(c.Name)) > 0 {
		errs = append(errs, refusal.InvalidSettings.Invalid(path.Child("name"), c.Name,
			"use up to 63 lower-case letters, digits and '-', starting and ending with a letter or digit"))
	}
	if c.FailureDomains != nil && len(c.FailureDomains) == 0 {
		errs = append(errs, refusal.InvalidSettings.Required(path.Child("failureDomains"),
			"an empty list offers the class nowhere; name a domain, or remove the list to offer it everywhere"))
	}
	for name, ref := range c.Templates() {
		isTemplateKind := ref.GroupVersionKind().Group != "" && strings.HasSuffix(ref.Kind, clusterv1.TemplateSuffix)
		if !isTemplateKind || ref.Name == "" {
			errs = append(errs, refusal.InvalidSettings.Required(path.Child(name), "give the template's apiVersion, its kind, which ends in Template, and its name"))
		}
	}
	return errs
}
