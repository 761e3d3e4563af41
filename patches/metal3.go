package patches

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
)

// Metal3's domains have the shape of Cluster API's own, as Docker's do.
var metal3 = provider{
	// The provider's source was read at 2f6d76b.
	manual:   manual{"Metal3", "metal3", "failureDomains", "Its v1beta2 CRDs"},
	machines: map[string]machine{"Metal3MachineTemplate": {}},
	patchCluster: func(d document, l *placement.Layout) field.ErrorList {
		// A worker needs no entry, and a Cluster that leaves the control plane to its ClusterClass stays as it is.
		if len(l.ControlPlane) > 0 {
			setContractDomains(d, l, "failureDomains")
		}
		return nil
	},
	listedDomains: contractDomainsAt("failureDomains"),
	quirks: ProviderQuirks{
		Caveat: "Metal3 takes any free host when none with the label infrastructure.cluster.x-k8s.io/failure-domain=<domain> is free, and faultline cannot see that; " +
			"label the BareMetalHosts, and keep a spare one in each domain",
	},
}
