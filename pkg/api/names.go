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

// The types of faultline's conditions on a Cluster.
const (
	// SettledCondition is true when every Machine is where it belongs, up to date and available.
	SettledCondition = "PlacementSettled"
	// ResilientCondition is true when etcd's quorum and every pool that spans domains survive the loss of any one domain.
	ResilientCondition = "PlacementResilient"
	// WritesFailingCondition is present, and true, only while the API server keeps refusing a step that faultline must take.
	WritesFailingCondition = "PlacementWritesFailing"
)

// Conditions lists the types of all of faultline's conditions.
var Conditions = []string{SettledCondition, ResilientCondition, WritesFailingCondition}

// Prefix starts the keys of faultline's labels and annotations.
const Prefix = "capi-faultline.github.io/"

// EvacuateAnnotation on a Cluster lists, separated by commas, the domains that the control plane and the pools leave.
const EvacuateAnnotation = Prefix + "evacuate"

// WaitAnnotation with the value "false", on a workload, a disruption budget, a claim or a namespace in a workload cluster, keeps faultline from waiting for that.
const WaitAnnotation = Prefix + "wait"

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

	// RebalancingAnnotation on a control plane lists the domains that a replacement was started for,
	// until the control plane is balanced. It keeps a replacement that did not help from being repeated.
	RebalancingAnnotation = Prefix + "rebalancing"

	// DomainsAnnotation on an in-memory DevCluster lists its domains, for which it has no field.
	DomainsAnnotation = Prefix + "failure-domains"
)

// The values of DomainFromAnnotation.
const (
	FromOverride = "override"
	FromVariable = "variable"
	FromClass    = "class"
	FromPool     = "pool"
	// FromLeaving is on an entry that a pool keeps only until its new machines are available.
	FromLeaving = "leaving"
)

// StorageGroupLabel on a Machine holds its domain's storage group. Cluster API copies labels with this suffix to the Node.
const StorageGroupLabel = "faultline.node.cluster.x-k8s.io/storage-group"

// DomainLabel on a Machine, and so on its Node, holds its domain where placement.labelNodes is true.
const DomainLabel = "faultline.node.cluster.x-k8s.io/failure-domain"
