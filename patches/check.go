package patches

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// Check validates a layout without reading any template. It applies the general rules and those of the layout's provider.
func Check(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	p := providers[l.Infrastructure]
	hosted := l.ControlPlaneMachine.Empty()
	if p.patchCluster == nil && !hosted && !l.PlacesMembers {
		warnings, errs = checkCannotRestrict(l, cmp.Or(p.controlPlaneAdvice, "restrict them in the ClusterClass's cluster template"))
	}
	if p.check != nil {
		more, refused := p.check(l)
		warnings, errs = append(warnings, more...), append(errs, refused...)
	}
	if l.Class.FailureDomains != nil && len(l.Eligible()) == 0 {
		warnings = append(warnings, fmt.Sprintf("the class %s is offered only in %s, but no domain is declared for the control plane, "+
			"so it stays where the ClusterClass puts it; declare its domains in placement.failureDomains",
			l.Class.Name, strings.Join(slices.Sorted(slices.Values(l.Class.FailureDomains)), ", ")))
	}
	controlPlaneEvacuated := !hosted && slices.ContainsFunc(l.Offered(), l.IsEvacuated)
	if immobile := Limits(l).Immobile; immobile != "" && controlPlaneEvacuated {
		warnings = append(warnings, "the control plane does not follow the evacuation: "+immobile)
	}
	return slices.Concat(warnings, warnControlPlaneIgnoresDomains(l), warnOfMemberSettings(l)),
		slices.Concat(errs, l.Check(), checkMemberSettings(l), checkBootstrap(l), checkNutanixBlocks(l), checkAnswerSize(l))
}

// Limits says what keeps the control plane from following its domains.
func Limits(l *placement.Layout) ControlPlaneLimits {
	switch p := providers[l.Infrastructure]; {
	case len(l.ControlPlane) == 0:
		return ControlPlaneLimits{Immobile: "no domain is declared for it, so it is where the ClusterClass puts it"}
	case l.PlacesMembers && (p.takesAnyDomain || IgnoresDomains(l)):
		return ControlPlaneLimits{TakesAny: true}
	case l.PlacesMembers:
		return ControlPlaneLimits{Lagging: p.statusLagHint}
	case p.patchCluster == nil:
		return ControlPlaneLimits{Immobile: strings.TrimSuffix("faultline cannot choose its domains on "+l.Infrastructure.Kind+"; "+p.controlPlaneAdvice, "; ")}
	case IgnoresDomains(l):
		return ControlPlaneLimits{Immobile: l.ControlPlaneMachine.Kind + " ignores failure domains, and no domain has a controlPlaneMachineSpec"}
	default:
		return ControlPlaneLimits{Lagging: p.statusLagHint}
	}
}

// Quirks says what the provider does when a live Cluster is edited.
func Quirks(l *placement.Layout) ProviderQuirks {
	quirks := providers[l.Infrastructure].quirks
	quirks.KeepsDomains = quirks.KeepsDomains && !l.PlacesMembers // what it still offers is then of no account
	return quirks
}

// checkCannotRestrict is the rule for a provider on which faultline cannot choose the control plane's domains.
func checkCannotRestrict(l *placement.Layout, advice string) (warnings []string, errs field.ErrorList) {
	eligible := l.Eligible()
	if len(eligible) == 0 || l.Infrastructure.Empty() {
		return nil, nil
	}
	cannot := "faultline cannot choose the control plane's domains on " + l.Infrastructure.Kind
	for _, name := range l.DomainNames() {
		if !slices.Contains(eligible, name) {
			errs = append(errs, refusal.Unsupported.Invalid(placement.DomainPath(name).Child("controlPlane"), "false",
				"%s; say controlPlane: false on every domain, which leaves the control plane to the ClusterClass, and %s", cannot, advice))
		}
	}
	if l.Class.FailureDomains != nil {
		errs = append(errs, refusal.Unsupported.Invalid(l.ClassPath(), l.Class.Name,
			"the class is offered only in some domains, but %s; remove failureDomains from the class, and %s", cannot, advice))
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return []string{fmt.Sprintf("%s: it uses those that the provider offers, which may not be %s; %s",
		cannot, strings.Join(eligible, ", "), advice)}, nil
}

// Validate checks finished templates. domains holds each worker's domain by the worker's name.
func Validate(templates []Template, l *placement.Layout, domains map[string]string) field.ErrorList {
	if !l.Active() {
		return nil
	}
	var errs field.ErrorList
	p := providers[l.Infrastructure]
	controlPlanePlaced := len(l.ControlPlane) > 0
	if i := slices.IndexFunc(templates, func(t Template) bool { return t.Role == InfrastructureCluster }); i >= 0 {
		cluster := templates[i].open()
		if p.validateCluster != nil {
			errs = p.validateCluster(cluster, l)
		}
		controlPlanePlaced = controlPlanePlaced || (p.placesControlPlane != nil && p.placesControlPlane(cluster))
	}
	type check struct {
		template identity
		placed   bool
	}
	passed := map[check]bool{}
	for _, t := range templates {
		if t.Role != ControlPlaneMachine && t.Role != WorkerMachine {
			continue
		}
		key := check{t.identity(), controlPlanePlaced}
		if t.Role == WorkerMachine {
			key.placed = domains[t.Worker] != ""
		}
		if !passed[key] {
			problems := p.validate(t, key.placed)
			errs = append(errs, problems...)
			passed[key] = len(problems) == 0
		}
	}
	return errs
}

func (p provider) validate(t Template, placed bool) field.ErrorList {
	var errs field.ErrorList
	machine := t.excerpt(append([]string{"failureDomain"}, p.machineFields...)).open()
	if domain := machine.text("failureDomain"); domain != "" {
		errs = append(errs, refusal.ReverseFailureDomain.Invalid(machine.specPath().Child("failureDomain"), domain,
			"this would overwrite the Machine's domain; remove it from the template, and place machines with placement or failureDomain"))
	}
	if p.validateMachine != nil {
		errs = append(errs, p.validateMachine(machine, placed)...)
	}
	return errs
}
