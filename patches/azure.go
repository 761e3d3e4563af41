package patches

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// Azure's provider uses every zone for the control plane, except those that failureDomains lists with controlPlane: false.
var azure = provider{
	// The provider's source was read at 69ec3a4.
	manual:   manual{"Azure", "azure", "failureDomains", "Its v1beta1 CRDs"},
	machines: map[string]machine{"AzureMachineTemplate": {publishesCapacity: true}},
	patchCluster: func(d document, l *placement.Layout) field.ErrorList {
		if len(l.ControlPlane) == 0 {
			return nil
		}
		for _, name := range l.DomainNames() {
			d.set(slices.Contains(l.ControlPlane, name), "failureDomains", name, "controlPlane")
		}
		return nil
	},
	check:          checkAzure,
	replacedFields: []string{"image"},
}

func checkAzure(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	for _, name := range l.DomainNames() {
		if strings.Trim(name, "0123456789") != "" {
			errs = append(errs, refusal.Unsupported.Invalid(placement.DomainPath(name).Child("name"), name, `Azure names a zone by its number alone; use "1", "2" or "3", in quotes`))
		}
	}
	unlisted := slices.DeleteFunc([]string{"1", "2", "3"}, func(zone string) bool { return l.Domain(zone) != nil })
	if len(l.ControlPlane) == 0 || len(unlisted) == 0 {
		return nil, errs
	}
	return []string{fmt.Sprintf("on Azure the control plane may also use the zones that are not declared (%s); "+
		"if the location has them, declare them with controlPlane: false", words.List(unlisted))}, errs
}
