package patches

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
)

// Scaleway makes every listed zone the control plane's. A worker may use any zone of the region.
var scaleway = provider{
	// The provider's source was read at 453691a.
	manual: manual{"Scaleway", "scaleway", "failureDomains", "Its v1alpha2 CRDs"},
	machines: map[string]machine{"ScalewayMachineTemplate": {
		zoneLabels: []string{corev1.LabelTopologyZone, "topology.csi.scaleway.com/zone"}, pins: []string{"image.id", "placementGroup.id", "securityGroup.id"},
	}},
	patchCluster:  setNamesAt("failureDomains"),
	listedDomains: namesAt("failureDomains"),
	check:         checkScaleway,
	quirks:        ProviderQuirks{ZonalEndpoint: "Scaleway's load balancer lies in one zone, so the API server is out of reach without that zone unless the cluster has controlPlaneExtraLoadBalancers"},
}

var scalewayZone = regexp.MustCompile(`^([a-z]{2}-[a-z]{3})-[0-9]$`)

// checkScaleway refuses a list on which the provider would fail to reconcile the whole cluster.
func checkScaleway(l *placement.Layout) (warnings []string, errs field.ErrorList) {
	region := ""
	for _, name := range l.Eligible() {
		switch match, path := scalewayZone.FindStringSubmatch(name), placement.DomainPath(name).Child("name"); {
		case match == nil:
			errs = append(errs, refusal.Unsupported.Invalid(path, name, "not a zone of Scaleway; use one of the cluster's region, such as fr-par-1"))
		case region == "":
			region = match[1]
		case region != match[1]:
			errs = append(errs, refusal.Unsupported.Invalid(path, name, "another domain is in %s, and a cluster stays in one region; use the zones of one", region))
		}
	}
	return nil, errs
}
