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

	// replicas is the number of machines, split evenly over the domains.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	Replicas *int32 `json:"replicas,omitempty"`

	// replicasPerDomain is the number of machines in each domain.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	ReplicasPerDomain *int32 `json:"replicasPerDomain,omitempty"`

	// autoscaling leaves the number of machines to the cluster autoscaler, within bounds that are split evenly over the domains.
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

	// machineDeployment holds any other field of a machineDeployments entry, for each entry of the pool.
	// +optional
	MachineDeployment clusterv1.MachineDeploymentTopology `json:"machineDeployment,omitzero"`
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
