package placement

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// MemberSettingsPath is where a domain has its settings for the control plane's Machines.
func MemberSettingsPath(domain string) *field.Path {
	return DomainPath(domain).Child("controlPlaneMachineSpec")
}

// MemberSettings returns a domain's controlPlaneMachineSpec. An undeclared domain has none.
func (l *Layout) MemberSettings(domain string) map[string]json.RawMessage {
	if d := l.Domain(domain); d != nil {
		return d.ControlPlaneMachineSpec
	}
	return nil
}

// WithMemberSettings lists those of the control plane's domains, evacuated or not, that have a controlPlaneMachineSpec.
func (l *Layout) WithMemberSettings() []string {
	return slices.DeleteFunc(l.Offered(), func(domain string) bool { return len(l.MemberSettings(domain)) == 0 })
}

// MemberDigest identifies a domain's controlPlaneMachineSpec, however it is written. It is "" for none.
// Machines store it, so another way to compute it would replace them all.
func (l *Layout) MemberDigest(domain string) string {
	settings := l.MemberSettings(domain)
	if len(settings) == 0 {
		return ""
	}
	values := make(map[string]any, len(settings))
	for key, raw := range settings {
		var value any
		_ = utiljson.Unmarshal(raw, &value) // it has come from JSON
		values[key] = value
	}
	canonical, _ := json.Marshal(values)
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:8])
}

// CheckMemberSettings refuses the fields of a controlPlaneMachineSpec that the ClusterClass does not offer.
func (l *Layout) CheckMemberSettings() (errs field.ErrorList) {
	for _, d := range l.FailureDomains {
		if len(d.ControlPlaneMachineSpec) > 0 {
			errs = append(errs, l.checkMachineSpec(d.ControlPlaneMachineSpec, MemberSettingsPath(d.Name))...)
		}
	}
	return errs
}

// CheckMembersPlaced refuses settings that no webhook would merge.
func (l *Layout) CheckMembersPlaced() field.ErrorList {
	if l.PlacesMembers || !slices.ContainsFunc(l.FailureDomains, func(d api.FailureDomain) bool { return len(d.ControlPlaneMachineSpec) > 0 }) {
		return nil
	}
	var errs field.ErrorList
	for _, domain := range l.WithMemberSettings() {
		errs = append(errs, refusal.Unsupported.Forbidden(MemberSettingsPath(domain),
			"this needs faultline's admission webhooks, which have not prepared the Cluster; install faultline without hooksOnly, or remove the field"))
	}
	return errs
}
