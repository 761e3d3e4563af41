package patches

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

// providers are found by the kind of the infrastructure cluster's template.
var providers = map[schema.GroupKind]provider{
	{Group: infrastructure, Kind: "AWSClusterTemplate"}:                 aws,
	{Group: infrastructure, Kind: "AzureClusterTemplate"}:               azure,
	{Group: infrastructure, Kind: "DevClusterTemplate"}:                 dev,
	{Group: infrastructure, Kind: "DockerClusterTemplate"}:              docker,
	{Group: infrastructure, Kind: "GCPClusterTemplate"}:                 gcp,
	{Group: infrastructure, Kind: "HarvesterClusterTemplate"}:           harvester,
	{Group: infrastructure, Kind: "HetznerClusterTemplate"}:             hetzner,
	{Group: infrastructure, Kind: "IBMPowerVSClusterTemplate"}:          ibmPowerVS,
	{Group: infrastructure, Kind: "IBMVPCClusterTemplate"}:              ibmVPC,
	{Group: infrastructure, Kind: "KubevirtClusterTemplate"}:            kubeVirt,
	{Group: infrastructure, Kind: "LinodeClusterTemplate"}:              linode,
	{Group: infrastructure, Kind: "LXCClusterTemplate"}:                 incus,
	{Group: infrastructure, Kind: "Metal3ClusterTemplate"}:              metal3,
	{Group: infrastructure, Kind: "NutanixClusterTemplate"}:             nutanix,
	{Group: infrastructure, Kind: "OCIClusterTemplate"}:                 oci,
	{Group: infrastructure, Kind: "OpenStackClusterTemplate"}:           openStack,
	{Group: infrastructure, Kind: "ProxmoxClusterTemplate"}:             proxmox,
	{Group: infrastructure, Kind: "ScalewayClusterTemplate"}:            scaleway,
	{Group: infrastructure, Kind: "VSphereClusterTemplate"}:             vSphere,
	{Group: "vmware." + infrastructure, Kind: "VSphereClusterTemplate"}: vSphereSupervisor,
}

const infrastructure = "infrastructure.cluster.x-k8s.io"

// provider is what differs between infrastructure providers. Every field may be left out, and the
// zero value serves any provider that is not in the table.
type provider struct {
	// patchCluster writes the domains into the cluster's template. It is called only where some are declared.
	patchCluster func(document, *placement.Layout) field.ErrorList
	// listedDomains reads the control plane's domains from the cluster's own spec, where that names them.
	listedDomains func(spec object) []string
	// patchWorkerMachine writes a domain's settings into the machine template of a worker in that domain.
	patchWorkerMachine func(document, api.FailureDomain)
	// check holds the provider's rules that need no template.
	check func(*placement.Layout) (warnings []string, errs field.ErrorList)
	// validateCluster checks the finished cluster template.
	validateCluster func(document, *placement.Layout) field.ErrorList
	// validateMachine checks a finished machine template. placed says that its machines get a domain.
	validateMachine func(machine document, placed bool) field.ErrorList
	// placesControlPlane reports whether the cluster's template names a domain for the control plane.
	placesControlPlane func(document) bool

	// controlPlaneAdvice tells the user how to choose the control plane's domains if there is no patchCluster.
	controlPlaneAdvice string
	// statusLagHint says why status.failureDomains may not follow the template, and what the user can do.
	// Admission shows it when a domain is declared for the control plane, and status shows it until the provider reports that domain.
	statusLagHint string
	quirks        ProviderQuirks
	// takesAnyDomain says that it makes a control-plane machine in a domain that it does not offer.
	takesAnyDomain bool
	// manual is its row in the manual's table.
	manual manual
	// machines are its machine templates, by kind.
	machines map[string]machine
	// machineFields are the fields of a machine's spec that patchWorkerMachine and validateMachine touch.
	machineFields []string
	// replacedFields are the dotted paths in a machine's spec that an overlay replaces instead of merging into.
	replacedFields []string
	// exclusiveFields are fields of a machine's spec of which only one may be set.
	exclusiveFields []string
}
