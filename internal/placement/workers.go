package placement

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// DomainByVariable returns the domain that the failureDomain variable gives a worker, and whether
// from its override or from the cluster-wide value.
func (d Declaration) DomainByVariable(overrides Variables) (domain, from string) {
	if domain := overrides.Domain(); domain != "" {
		return domain, api.FromOverride
	}
	if domain := d.Variables.Domain(); domain != "" {
		return domain, api.FromVariable
	}
	return "", ""
}

func (l *Layout) checkWorkers() field.ErrorList {
	errs := checkDomainIsString(l.Variables, variablesPath)
	if domain := l.Variables.Domain(); domain != "" {
		errs = append(errs, l.checkDeclared(domain, variablesPath.Key(api.FailureDomainVariable).Child("value"))...)
	}
	for _, w := range l.Workers {
		if w.Pool() != "" {
			continue // its pool is checked instead
		}
		path := WorkerPath(w.Name)
		overrides := path.Child("variables", "overrides")
		errs = append(errs, l.checkWorkerOverrides(w.Overrides, overrides)...)
		switch override := w.Overrides.Domain(); {
		case override != "" && override != w.Domain:
			errs = append(errs, refusal.ConflictingDomain.Invalid(path.Child("failureDomain"), w.Domain,
				"its failureDomain override says %q; remove one of the two", override))
		case override != "":
			errs = append(errs, l.checkDeclared(w.Domain, overrides.Key(api.FailureDomainVariable).Child("value"))...)
		case w.Domain != "" && w.Domain != l.Variables.Domain():
			errs = append(errs, l.checkDeclared(w.Domain, path.Child("failureDomain"))...)
		}
	}
	return errs
}

func (l *Layout) checkWorkerOverrides(overrides Variables, path *field.Path) field.ErrorList {
	errs := checkOverrides(overrides, path)
	if overrides.ControlPlaneClass != nil && l.Class.Name != "" {
		errs = append(errs, refusal.MisplacedVariable.Forbidden(path.Key(api.ControlPlaneClassVariable),
			"controlPlaneClass does not apply to workers; set it for the whole cluster or on the control plane"))
	}
	return errs
}

// CheckAdmitted refuses workers that admission has not annotated with their domain. Hooks cannot see a worker's
// failureDomain field, so they would patch such a worker for a domain that it is not in.
func (l *Layout) CheckAdmitted() field.ErrorList {
	var errs field.ErrorList
	patchesWorkers := l.PatchesWorkers()
	for _, w := range l.Workers {
		annotation, annotated := w.Annotations[api.DomainAnnotation]
		from := w.Annotations[api.DomainFromAnnotation]
		byVariable, _ := l.DomainByVariable(w.Overrides)
		if w.Leaving() {
			byVariable = "" // a leaving worker keeps its domain, whatever the variable says
		}
		stale := (from == api.FromOverride || from == api.FromVariable) && annotation != byVariable
		variableNotApplied := annotation == "" && byVariable != ""
		neededForPatches := !annotated && patchesWorkers
		if stale || variableNotApplied || neededForPatches {
			errs = append(errs, refusal.NotAdmitted.Forbidden(WorkerPath(w.Name), "its domain has not been resolved; %s", notAdmittedAdvice))
		}
	}
	return errs
}

const notAdmittedAdvice = "this clears once faultline's admission webhook has seen the Cluster, so if it lasts, check that the webhook is installed"

// allowsDomain reports whether workers may be in a domain: it is declared, or none is.
func (l *Layout) allowsDomain(domain string) bool {
	return len(l.FailureDomains) == 0 || l.Domain(domain) != nil
}

func (l *Layout) checkDeclared(domain string, path *field.Path) field.ErrorList {
	if l.allowsDomain(domain) {
		return nil
	}
	return field.ErrorList{refusal.UndeclaredDomain.Invalid(path, domain,
		"not declared in placement.failureDomains; %s", words.OneOf(domain, l.DomainNames()))}
}

func checkOverrides(overrides Variables, path *field.Path) field.ErrorList {
	errs := checkDomainIsString(overrides, path)
	if overrides.Placement != nil {
		errs = append(errs, refusal.MisplacedVariable.Forbidden(path.Key(api.PlacementVariable),
			"placement is cluster-wide and cannot be overridden; move it to spec.topology.variables"))
	}
	return errs
}

func checkDomainIsString(v Variables, path *field.Path) field.ErrorList {
	if v.FailureDomain == nil || v.Domain() != "" {
		return nil
	}
	return field.ErrorList{refusal.InvalidVariable.Invalid(path.Key(api.FailureDomainVariable).Child("value"),
		string(v.FailureDomain), "must be a domain's name as text; quote it")}
}
