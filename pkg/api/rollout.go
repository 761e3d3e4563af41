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

	// approval is Automatic, the default, Manual or BeforeEachDomain. With Manual, each domain that has rolled needs
	// faultline rollout approve before the next one starts. With BeforeEachDomain, the first domain needs that too.
	// +optional
	// +kubebuilder:validation:Enum=Automatic;Manual;BeforeEachDomain
	Approval RolloutApproval `json:"approval,omitempty"`

	// waitForWorkloads is true by default. A rollout then waits for the workload cluster's StatefulSets, Deployments, DaemonSets and
	// disruption budgets between domains, and no rollout, move or shrinking deletes a Machine that has a local volume until you approve that.
	// +optional
	WaitForWorkloads *bool `json:"waitForWorkloads,omitempty"`

	// checks are objects in the workload cluster whose conditions must be true between domains.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Checks []RolloutCheck `json:"checks,omitempty"`

	// windows are the times at which a domain's turn may start, a move may delete Machines, and the control plane may be rebalanced.
	// Without any, that is always.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	Windows []RolloutWindow `json:"windows,omitempty"`

	// freezes are the times at which none of those may, and at which a new version or control-plane class is refused.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	Freezes []RolloutFreeze `json:"freezes,omitempty"`

	// after selects the Clusters that get a change first. The first domain's turn starts only once they are up to date and available.
	// +optional
	After *RolloutAfter `json:"after,omitempty"`
}

// RolloutWindow is a time that recurs.
type RolloutWindow struct {
	// schedule says when the window opens, as in a CronJob. "0 1 * * 1-4" is 01:00 from Monday to Thursday.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Schedule string `json:"schedule"`

	// duration is how long it stays open, such as 4h or 90m.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	Duration string `json:"duration"`

	// timeZone is the schedule's, such as Europe/Berlin. The default is UTC.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	TimeZone string `json:"timeZone,omitempty"`
}

// RolloutFreeze is one stretch of time.
type RolloutFreeze struct {
	// from is its start, such as "2027-12-20T00:00:00Z".
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	From string `json:"from"`

	// until is its end.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Until string `json:"until"`
}

// RolloutAfter selects the Clusters that go first.
type RolloutAfter struct {
	// selector matches their labels.
	// +required
	Selector ClusterSelector `json:"selector"`

	// namespaces are where they are. The default is the Cluster's own. To name another, you must be allowed to list its Clusters.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Namespaces []string `json:"namespaces,omitempty"`

	// soakSeconds is how long they must have been up to date and available. The default is 0.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=31536000
	SoakSeconds int32 `json:"soakSeconds,omitempty"`
}

// ClusterSelector is a label selector.
type ClusterSelector struct {
	// matchLabels are labels that a Cluster must have.
	// +optional
	// +kubebuilder:validation:MaxProperties=20
	MatchLabels map[string]string `json:"matchLabels,omitempty"`

	// matchExpressions are further requirements, all of which it must meet.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	MatchExpressions []LabelRequirement `json:"matchExpressions,omitempty"`
}

// LabelRequirement is one requirement of a label selector.
type LabelRequirement struct {
	// key is the label's.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`

	// operator is In, NotIn, Exists or DoesNotExist.
	// +required
	// +kubebuilder:validation:Enum=In;NotIn;Exists;DoesNotExist
	Operator string `json:"operator"`

	// values are for In and NotIn.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=63
	Values []string `json:"values,omitempty"`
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
	Automatic        RolloutApproval = "Automatic"
	Manual           RolloutApproval = "Manual"
	BeforeEachDomain RolloutApproval = "BeforeEachDomain"
)
