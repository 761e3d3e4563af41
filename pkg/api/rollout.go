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
