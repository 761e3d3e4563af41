package patches

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// vSphere selects zones by their labels alone, so each must carry its own name in one. A worker
// finds its zone by name, selected or not.
var (
	vSphere = provider{
		// The provider's source was read at 111a1ba.
		manual: manual{"vSphere, govmomi", "vsphere", "failureDomainSelector", "Its v1beta2 CRDs"},
		machines: map[string]machine{"VSphereMachineTemplate": {
			zonal: []string{"datastore", "network", "resourcePool"},
			pins:  []string{"datastore", "resourcePool"}, pinsUnless: "each zone and its VSphereFailureDomain set their own",
		}},
		patchCluster:  selectZones("failureDomainSelector"),
		check:         checkZoneNames,
		statusLagHint: "each VSphereDeploymentZone of the control plane needs spec.controlPlane: true and the label " + corev1.LabelTopologyZone + "=<its name>",
	}
	vSphereSupervisor = provider{
		// The provider's source was read at 111a1ba.
		manual:       manual{"vSphere, supervisor", "vsphere", "failureDomains.controlPlane.selector", "Its v1beta2 CRDs"},
		machines:     map[string]machine{"VSphereMachineTemplate": {publishesCapacity: true}},
		patchCluster: selectZones("failureDomains", "controlPlane", "selector"),
		check:        checkZoneNames,
		statusLagHint: "each Zone of the control plane needs the label " + corev1.LabelTopologyZone + "=<its name>, and the provider must be v1.17 or later " +
			"with the NamespaceScopedZones gate; without that, say controlPlane: false on every domain",
	}
)

// selectZones returns a patchCluster that makes a label selector match the control plane's zones. Requirements on other labels are kept.
func selectZones(selector ...string) func(document, *placement.Layout) field.ErrorList {
	expressions, labels := append(slices.Clip(selector), "matchExpressions"), append(slices.Clip(selector), "matchLabels")
	return func(d document, l *placement.Layout) field.ErrorList {
		if len(l.ControlPlane) == 0 {
			return nil
		}
		if matched, ok := d.get(labels...).(object); ok {
			delete(matched, corev1.LabelTopologyZone)
		}
		others := slices.DeleteFunc(d.objects(expressions...), func(e object) bool { return e["key"] == corev1.LabelTopologyZone })
		d.set(list(append(others, object{"key": corev1.LabelTopologyZone, "operator": "In", "values": list(l.ControlPlane)})), expressions...)
		return nil
	}
}

func checkZoneNames(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	for _, name := range l.Eligible() {
		if len(validation.IsValidLabelValue(name)) > 0 {
			errs = append(errs, refusal.Unsupported.Invalid(placement.DomainPath(name).Child("name"), name,
				"vSphere selects the control plane's zones by a label, whose value this cannot be; use the zone's name, of at most 63 characters, or say controlPlane: false"))
		}
	}
	return nil, errs
}
