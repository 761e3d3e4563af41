package api

// The variables that faultline defines.
const (
	PlacementVariable         = "placement"
	FailureDomainVariable     = "failureDomain"
	ControlPlaneClassVariable = "controlPlaneClass"
)

// The handlers, which a ClusterClass names as <handler>.<Extension>.
const (
	Extension                = "faultline"
	DiscoverVariablesHandler = "discover-variables"
	GeneratePatchesHandler   = "generate-patches"
	ValidateTopologyHandler  = "validate-topology"
)

// Prefix starts the keys of faultline's labels and annotations.
const Prefix = "capi-faultline.github.io/"

const (
	// DomainAnnotation on a MachineDeployment's topology entry holds its resolved domain, which
	// Cluster API does not send to hooks. It is empty for one that is left to the provider.
	DomainAnnotation = Prefix + "failure-domain"

	// DomainFromAnnotation on an entry says that faultline filled in its failureDomain, and from what.
	DomainFromAnnotation = Prefix + "failure-domain-from"

	// PoolLabel on an entry says that it is generated, and from which pool.
	PoolLabel = Prefix + "pool"

	// DerivedFromLabel on a ClusterClass says that it is generated, and from which base.
	DerivedFromLabel = Prefix + "derived-from"

	// DomainsAnnotation on an in-memory DevCluster lists its domains, for which it has no field.
	DomainsAnnotation = Prefix + "failure-domains"
)

// The values of DomainFromAnnotation.
const (
	FromOverride = "override"
	FromVariable = "variable"
	FromClass    = "class"
	FromPool     = "pool"
)

// StorageGroupLabel on a Machine holds its domain's storage group. Cluster API copies labels with this suffix to the Node.
const StorageGroupLabel = "faultline.node.cluster.x-k8s.io/storage-group"
