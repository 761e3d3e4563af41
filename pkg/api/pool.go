package api

import clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

// WorkerPool is one group of workers, spread over failure domains. It becomes one entry of
// workers.machineDeployments for each domain, named <pool>-<domain>.
// Give one of replicas, replicasPerDomain and autoscaling.
type WorkerPool struct {
	// name is the pool's name, a DNS label.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// class is a MachineDeployment class of the ClusterClass.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Class string `json:"class"`

	// replicas is the number of machines, split over the domains by their weights.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Replicas *int32 `json:"replicas,omitempty"`

	// replicasPerDomain is the number of machines in each domain.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	ReplicasPerDomain *int32 `json:"replicasPerDomain,omitempty"`

	// autoscaling leaves the number of machines to the cluster autoscaler, within bounds that are split over the domains by their weights.
	// +optional
	Autoscaling *Autoscaling `json:"autoscaling,omitempty"`

	// failureDomains are the domains to spread over. The default is all that are declared.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	FailureDomains []string `json:"failureDomains,omitempty"`

	// replaces names the machineDeployments entries and the pools that this pool takes over from, separated
	// by commas. Once removed from the manifest, they keep their machines until this pool is available.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=8192
	Replaces string `json:"replaces,omitempty"`

	// perDomain says what differs for this pool in some of its domains. Its order does not matter.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	PerDomain []PoolDomain `json:"perDomain,omitempty"`

	// spillOverAfterSeconds is how long a domain may fail to provide machines before they are made in the pool's other
	// domains. It takes its share back once its own machines are available. Unset, nothing spills.
	// +optional
	// +kubebuilder:validation:Minimum=10
	// +kubebuilder:validation:Maximum=31536000
	SpillOverAfterSeconds int32 `json:"spillOverAfterSeconds,omitempty"`

	// domainMachineSpec says whether the domains' machineSpec is merged into this pool's machine templates, over the pool's
	// own settings. The default is true. Changing it replaces the pool's machines in the domains that have one.
	// +optional
	DomainMachineSpec *bool `json:"domainMachineSpec,omitempty"`

	// machineDeletion is Automatic or Manual. With Manual, no rollout, move, shrinking, evacuation or health check deletes one of
	// the pool's Machines: it goes when you replace it, delete it, or annotate it with cluster.x-k8s.io/delete-machine.
	// The default is Manual for a pool of a fixed size that has the OnDelete strategy or is in a Cluster with storage groups.
	// An autoscaled pool cannot be Manual.
	// +optional
	// +kubebuilder:validation:Enum=Automatic;Manual
	MachineDeletion MachineDeletion `json:"machineDeletion,omitempty"`

	// minAvailable is how many available machines the pool needs after the loss of any one domain. With fewer, plan warns and the
	// Cluster's PlacementResilient condition is false. The default is 1, or 0 while the pool has no machines. It moves no machine.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	MinAvailable *int32 `json:"minAvailable,omitempty"`

	// rollout says how this pool's rollouts differ from the Cluster's.
	// +optional
	Rollout PoolRollout `json:"rollout,omitzero"`

	// machineDeployment holds any other field of a machineDeployments entry, for each entry of the pool.
	// +optional
	MachineDeployment clusterv1.MachineDeploymentTopology `json:"machineDeployment,omitzero"`
}

// MachineDeletion says who decides that one of a pool's Machines goes.
type MachineDeletion string

// The kinds of deletion.
const (
	AutomaticDeletion MachineDeletion = "Automatic"
	ManualDeletion    MachineDeletion = "Manual"
)

// PoolDomain is a pool in one of its domains.
type PoolDomain struct {
	// name is the domain's name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name"`

	// entry is the name of the pool's entry here, in place of <pool>-<domain>. If the same edit removes a hand-written
	// entry of this name, the pool takes it over, and no machine is replaced.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Entry string `json:"entry,omitempty"`

	// weight stands in place of the domain's own, for this pool.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Weight *int32 `json:"weight,omitempty"`
}

// Autoscaling bounds a whole pool.
type Autoscaling struct {
	// min is the fewest machines.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Min int32 `json:"min"`

	// max is the most machines.
	// +required
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Max int32 `json:"max"`
}
