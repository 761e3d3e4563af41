package api

// OnDomainFailure says what faultline does when all the Nodes in a domain stop answering together.
type OnDomainFailure struct {
	// action is Hold, the default, Evacuate or Ignore. Hold keeps health checks and rollouts from deleting the domain's workers
	// until they are back. Evacuate also evacuates the domain, and ends that once it has recovered. Ignore leaves it to the health checks.
	// +optional
	// +kubebuilder:validation:Enum=Hold;Evacuate;Ignore
	Action DomainFailureAction `json:"action,omitempty"`

	// afterSeconds is, for Evacuate, how long the domain must be silent before it is evacuated, and how long it must be healthy again
	// before that ends. The default is 300.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=31536000
	AfterSeconds int32 `json:"afterSeconds,omitempty"`
}

// DomainFailureAction is what faultline does about a silent domain.
type DomainFailureAction string

// The actions.
const (
	Hold     DomainFailureAction = "Hold"
	Evacuate DomainFailureAction = "Evacuate"
	Ignore   DomainFailureAction = "Ignore"
)

// DefaultAfterSeconds is the default of OnDomainFailure.AfterSeconds.
const DefaultAfterSeconds = 300
