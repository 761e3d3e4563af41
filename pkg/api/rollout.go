package api

// Rollout says how a change that replaces the pools' machines goes through the failure domains.
type Rollout struct {
	// strategy is OneDomainAtATime, the default, or AllAtOnce, which is Cluster API's own behaviour.
	// Changing it outdates no Machine, but going to AllAtOnce lets all outdated Machines roll together.
	// +optional
	// +kubebuilder:validation:Enum=AllAtOnce;OneDomainAtATime
	Strategy RolloutStrategy `json:"strategy,omitempty"`

	// order names the domains that roll first. The others follow in the order of their names.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	Order []string `json:"order,omitempty"`

	// soakSeconds is how long a domain must stay available after it has rolled, before the next one starts. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=31536000
	SoakSeconds int32 `json:"soakSeconds,omitempty"`

	// approval is Automatic, the default, or Manual. With Manual, each domain that has rolled needs
	// faultline rollout approve before the next one starts.
	// +optional
	// +kubebuilder:validation:Enum=Automatic;Manual
	Approval RolloutApproval `json:"approval,omitempty"`

	// waitForWorkloads is true by default. A rollout then waits for the workload cluster's StatefulSets, Deployments, DaemonSets and
	// disruption budgets between domains, and no rollout, move or shrinking deletes a Machine that has a local volume until you approve that.
	// +optional
	WaitForWorkloads *bool `json:"waitForWorkloads,omitempty"`

	// checks are objects in the workload cluster whose conditions must be true between domains.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Checks []RolloutCheck `json:"checks,omitempty"`
}

// RolloutCheck is a condition of one object in the workload cluster, such as a database operator's Ready.
type RolloutCheck struct {
	// apiVersion is the object's, such as postgresql.cnpg.io/v1.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`

	// kind is the object's.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`

	// namespace is the object's. Leave it out for a kind that has none.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// name is the object's.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// condition is the type of the item in the object's status.conditions that must be true.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Condition string `json:"condition"`
}

// PoolRollout is how one pool differs from placement.rollout.
type PoolRollout struct {
	// strategy stands in place of placement.rollout.strategy, for this pool. With AllAtOnce the pool takes no turns.
	// +optional
	// +kubebuilder:validation:Enum=AllAtOnce;OneDomainAtATime
	Strategy RolloutStrategy `json:"strategy,omitempty"`
}

// RolloutStrategy says how many domains roll at a time.
type RolloutStrategy string

// The strategies.
const (
	AllAtOnce        RolloutStrategy = "AllAtOnce"
	OneDomainAtATime RolloutStrategy = "OneDomainAtATime"
)

// RolloutApproval says who lets a rollout go on to the next domain.
type RolloutApproval string

// The kinds of approval.
const (
	Automatic RolloutApproval = "Automatic"
	Manual    RolloutApproval = "Manual"
)
