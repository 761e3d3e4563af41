package api

import "encoding/json"

// Placement declares the cluster's failure domains and what runs in them.
// It is cluster-wide and cannot be overridden.
// +kubebuilder:validation:XValidation:rule="!has(self.enableStorageGroups) || !self.enableStorageGroups || has(self.failureDomains) && self.failureDomains.all(d, has(d.storageGroup))",message="with enableStorageGroups, declare failureDomains and give each a storageGroup"
// +kubebuilder:validation:XValidation:rule="has(self.enableStorageGroups) && self.enableStorageGroups || !has(self.failureDomains) || self.failureDomains.all(d, !has(d.storageGroup))",message="a storageGroup needs enableStorageGroups: true"
type Placement struct {
	// enableStorageGroups labels every Node with its domain's storageGroup. It has no default.
	// Once set, to true or to false, it cannot be changed or removed.
	// +optional
	EnableStorageGroups *bool `json:"enableStorageGroups,omitempty"`

	// labelNodes gives each Node whose Machine has a domain the label faultline.node.cluster.x-k8s.io/failure-domain.
	// It replaces no machine. The default is false.
	// +optional
	LabelNodes bool `json:"labelNodes,omitempty"`

	// rebalanceControlPlane says whether control-plane machines are replaced when they are outside
	// the control plane's domains, or uneven over them. The default is true. On k3s, Metal3 and Scaleway
	// that default applies only once the domains have been edited.
	// +optional
	RebalanceControlPlane *bool `json:"rebalanceControlPlane,omitempty"`

	// allowQuorumRisk admits an edit after which a running control plane's etcd no longer outlives the loss of any one domain.
	// The default is false.
	// +optional
	AllowQuorumRisk bool `json:"allowQuorumRisk,omitempty"`

	// onDomainFailure says what faultline does when all the Nodes in a domain stop answering together.
	// +optional
	OnDomainFailure OnDomainFailure `json:"onDomainFailure,omitzero"`

	// rollout says how a change that replaces the pools' machines goes through the domains.
	// +optional
	Rollout Rollout `json:"rollout,omitzero"`

	// failureDomains are the domains that machines may be placed in. Their order does not matter.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	FailureDomains []FailureDomain `json:"failureDomains,omitempty"`

	// workerPools are groups of workers that spread over domains. Their order does not matter.
	// +optional
	// +kubebuilder:validation:MaxItems=200
	WorkerPools []WorkerPool `json:"workerPools,omitempty"`
}

// FailureDomain is a part of the infrastructure that can fail by itself.
type FailureDomain struct {
	// name is the provider's name for the domain: a zone, a region or a Nutanix failure domain.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// controlPlane says whether control-plane machines may run here. The default is true.
	// +optional
	ControlPlane *bool `json:"controlPlane,omitempty"`

	// weight is the domain's part in the pools, in proportion to the other domains'. The default is 100. A domain of weight 0
	// is a standby: a pool uses it only when its other domains are evacuated or spill. The control plane ignores weights.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Weight *int32 `json:"weight,omitempty"`

	// storageGroup is the domain's fault group for erasure-coded storage. Domains may share one.
	// It cannot change while the domain has Machines.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2147483647
	StorageGroup int32 `json:"storageGroup,omitempty"`

	// nodeLabels are set by the kubelet of each worker in this domain. Changing them replaces those workers.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`

	// machineSpec is merged into spec.template.spec of the machine template of each worker in this domain.
	// It may hold only the fields in the ClusterClass's domainMachineFields. Changing it replaces those workers.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	MachineSpec map[string]json.RawMessage `json:"machineSpec,omitempty"`

	// controlPlaneMachineSpec is merged into the spec of the infrastructure machine of each control-plane Machine in this domain.
	// It may hold only the fields in the ClusterClass's domainMachineFields. Changing it replaces those Machines, one at a time.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	ControlPlaneMachineSpec map[string]json.RawMessage `json:"controlPlaneMachineSpec,omitempty"`

	// nutanix defines the domain on Nutanix. Without it, the domain is the one of that name in the
	// cluster template's embedded list, or else a NutanixFailureDomain.
	// +optional
	Nutanix *NutanixDomain `json:"nutanix,omitempty"`
}

// NutanixDomain is a Prism Element cluster with its networks.
type NutanixDomain struct {
	// cluster is the Prism Element cluster.
	// +required
	Cluster NutanixIdentifier `json:"cluster"`

	// subnets are the machines' networks, in the order of their network interfaces.
	// +required
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Subnets []NutanixIdentifier `json:"subnets"`
}

// NutanixIdentifier names an object in Prism Central.
type NutanixIdentifier struct {
	// type says which one of name and uuid is given.
	// +required
	// +kubebuilder:validation:Enum=name;uuid
	Type string `json:"type"`

	// name is the object's name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// uuid is the object's UUID.
	// +optional
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	UUID string `json:"uuid,omitempty"`
}
