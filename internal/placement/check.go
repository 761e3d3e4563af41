package placement

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// domainName matches every name that can be an item of a comma-separated list.
var domainName = regexp.MustCompile(`^[^,\pC\pZ]([^,\pC]*[^,\pC\pZ])?$`)

// Check returns everything in the layout that cannot work on any provider.
func (l *Layout) Check() field.ErrorList {
	return slices.Concat(l.checkDomains(), l.checkControlPlane(), l.checkWorkers(), l.CheckPools(), l.checkStorage(), l.checkRollout())
}

func (l *Layout) checkDomains() field.ErrorList {
	var errs field.ErrorList
	for i, domain := range l.FailureDomains {
		path := DomainPath(domain.Name)
		if i > 0 && l.FailureDomains[i-1].Name == domain.Name {
			errs = append(errs, refusal.Duplicate.Invalid(path.Child("name"), domain.Name, "declared twice; rename or remove one"))
		}
		errs = append(errs, checkDomainName(domain.Name, path.Child("name"))...)
		errs = append(errs, checkNodeLabels(domain.NodeLabels, path.Child("nodeLabels"))...)
		errs = append(errs, l.checkMachineSpec(domain.MachineSpec, path.Child("machineSpec"))...)
	}
	return append(errs, l.CheckMemberSettings()...)
}

func checkDomainName(name string, path *field.Path) field.ErrorList {
	if domainName.MatchString(name) {
		return nil
	}
	return field.ErrorList{refusal.InvalidVariable.Invalid(path, name,
		"a domain's name has no comma, no control character and no space at either end; use the provider's name for it")}
}

func (l *Layout) checkControlPlane() field.ErrorList {
	errs := checkOverrides(l.Overrides, overridesPath)
	if l.Overrides.FailureDomain != nil {
		errs = append(errs, refusal.MisplacedVariable.Forbidden(overridesPath.Key(api.FailureDomainVariable),
			"failureDomain is for workers only; choose the control plane's domains with controlPlane in placement.failureDomains"))
	}
	if name := l.ClassName(); name != l.Class.Name {
		errs = append(errs, refusal.UnknownClass.Invalid(l.ClassPath(), name,
			"not a control-plane class of the ClusterClass; %s", words.OneOf(name, l.Settings.Names())))
	}
	// A derived class needs the ClusterClass that was derived for it, and such a ClusterClass serves no other class.
	involvesDerivedClass := l.Settings.DerivedFor != "" || l.Class.Derived()
	if involvesDerivedClass && l.Class.Name != l.Settings.DerivedFor {
		errs = append(errs, refusal.NotRouted.Invalid(l.ClassPath(), l.Class.Name, "this ClusterClass does not serve the class; faultline's admission webhook "+
			"routes a Cluster by classRef.name, to <base>-<class> for a derived class, so check that it is installed; "+
			"if the two control planes differ in kind, Cluster API allows no move, so delete the Cluster and apply it again"))
	}
	hosted := l.ControlPlaneMachine.Empty()
	if !hosted && len(l.Eligible()) > 0 && len(l.Offered()) == 0 {
		errs = append(errs, refusal.ClassNotOffered.Invalid(l.ClassPath(), l.Class.Name,
			"the class is offered only in %s, and the control plane may use only %s; declare one of the class's domains or choose another class",
			strings.Join(slices.Sorted(slices.Values(l.Class.FailureDomains)), ", "), strings.Join(l.Eligible(), ", ")))
	}
	if !hosted && len(l.Offered()) > 0 && len(l.ControlPlane) == 0 {
		errs = append(errs, refusal.LastDomain.Invalid(evacuatePath, strings.Join(l.Evacuated, ","),
			"the control plane would have no domain left; declare another domain for it first, or evacuate fewer"))
	}
	if len(l.Class.MachineSpec) > 0 && hosted {
		errs = append(errs, refusal.Unsupported.Invalid(l.ClassPath(), l.Class.Name,
			"the class has a machineSpec, but this control plane has no machine template; use controlPlaneSpec in the class"))
	}
	return errs
}
