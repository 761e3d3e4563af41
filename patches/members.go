package patches

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// placeByWebhook is the advice for a control plane that faultline could place, and has not been asked to.
const placeByWebhook = "faultline's webhooks place its Machines once you edit its domains, or change rebalanceControlPlane to true"

// memberOf returns what is known of the control plane's kind of machine, if that is the provider's own.
func memberOf(l *placement.Layout) (machine, bool) {
	m, known := providers[l.Infrastructure].machines[l.ControlPlaneMachine.Kind]
	return m, known && l.ControlPlaneMachine.Group == l.Infrastructure.Group
}

// CanPlaceMembers reports whether a control-plane Machine would go to the domain that faultline chooses for it.
func CanPlaceMembers(l *placement.Layout) bool {
	m, known := memberOf(l)
	return known && len(l.Offered()) > 0 && (m.placedBy == nil || len(l.WithMemberSettings()) > 0)
}

// CannotBeSteered reports whether the provider's infrastructure cluster gives faultline no lasting say in the control plane's domains.
func CannotBeSteered(l *placement.Layout) bool { return providers[l.Infrastructure].cannotBeSteered() }

func (p provider) cannotBeSteered() bool { return p.patchCluster == nil || p.quirks.KeepsDomains }

// MemberSpec merges a domain's controlPlaneMachineSpec into the spec of an infrastructure machine, and reports whether that changes it.
func MemberSpec(l *placement.Layout, domain string, spec json.RawMessage) (merged map[string]any, changed bool) {
	before, _ := decode(spec).(object)
	d := document{root: object{"spec": object{"template": object{"spec": runtime.DeepCopyJSON(before)}}}}
	if before == nil {
		before, d.root = object{}, object{}
	}
	providers[l.Infrastructure].overlay(d, l.MemberSettings(domain))
	merged = objectAt(d.root, inSpec())
	return merged, !reflect.DeepEqual(before, merged)
}

// checkMemberSettings refuses settings that would leave a control-plane Machine where it does not belong.
func checkMemberSettings(l *placement.Layout) (errs field.ErrorList) {
	with := l.WithMemberSettings()
	if len(with) == 0 {
		return nil
	}
	m, known := memberOf(l)
	switch path := placement.MemberSettingsPath(with[0]); {
	case l.ControlPlaneMachine.Empty():
		return field.ErrorList{refusal.Unsupported.Forbidden(path, "this control plane is hosted, and has no Machines; remove the field")}
	case !known:
		return field.ErrorList{refusal.Unsupported.Forbidden(path, "faultline does not know the kind %s under %s, so it cannot place those machines; remove the field",
			l.ControlPlaneMachine.Kind, l.Infrastructure.Kind)}
	case m.placedBy == nil:
		return nil
	}
	for _, domain := range l.Offered() {
		if len(fieldsSet(l.MemberSettings(domain), m.placedBy)) == 0 {
			errs = append(errs, refusal.Unsupported.Forbidden(placement.MemberSettingsPath(domain),
				"%s ignores failure domains, so this domain's control-plane Machines could be anywhere; set %s here, or say controlPlane: false",
				l.ControlPlaneMachine.Kind, strings.Join(m.placedBy, " or ")))
		}
	}
	return errs
}

// warnOfMemberSettings finds the settings that the control plane lacks, and those that it never gets.
func warnOfMemberSettings(l *placement.Layout) (warnings []string) {
	m, _ := memberOf(l)
	var lacking, fields, unused []string
	for _, d := range l.FailureDomains {
		if !slices.Contains(l.Offered(), d.Name) {
			if len(d.ControlPlaneMachineSpec) > 0 && d.ControlPlane != nil && !*d.ControlPlane {
				unused = append(unused, d.Name)
			}
			continue
		}
		if forWorkers := fieldsSet(d.MachineSpec, m.zonal); len(forWorkers) > 0 && len(fieldsSet(d.ControlPlaneMachineSpec, m.zonal)) == 0 {
			lacking, fields = append(lacking, d.Name), append(fields, forWorkers...)
		}
	}
	if len(lacking) > 0 {
		warnings = append(warnings, fmt.Sprintf("the machineSpec of %s sets %s for the workers alone, and the control plane's Machines there keep their template's; "+
			"set that in the domain's controlPlaneMachineSpec too", words.List(lacking), words.List(slices.Compact(slices.Sorted(slices.Values(fields))))))
	}
	if len(unused) > 0 {
		warnings = append(warnings, fmt.Sprintf("the controlPlaneMachineSpec of %s reaches no Machine, since the domain says controlPlane: false; remove one of the two", words.List(unused)))
	}
	return warnings
}
