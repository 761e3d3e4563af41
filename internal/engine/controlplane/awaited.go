package controlplane

// Awaited is what a control plane waits for.
type Awaited string

const (
	// Stranded is for a control plane that cannot follow its domains at all.
	Stranded Awaited = "Stranded"
	// EvacuationEnd is for one that the user leaves in an evacuated domain.
	EvacuationEnd Awaited = "EvacuationEnd"
	// Withdrawal is for one that is in balance, while the provider still offers it a domain that is no longer its own.
	Withdrawal Awaited = "Withdrawal"

	// Successor is the new Machine of a replacement, and the deletion of the old one.
	Successor Awaited = "Successor"
	// RolloutByAge is a rollout with rollout.after alone, as format 1 began them.
	RolloutByAge Awaited = "RolloutByAge"

	// FleetQueue is for a control plane that has just become ready for a replacement.
	FleetQueue Awaited = "FleetQueue"
	// FleetTurn is for one that has been Queued before.
	FleetTurn Awaited = "FleetTurn"

	// ProviderOffer lasts until the provider offers the control plane exactly its domains.
	ProviderOffer Awaited = "ProviderOffer"
	// ProviderRepair is the same on a provider that will not do so by itself.
	ProviderRepair Awaited = "ProviderRepair"
	// NewDefinition lasts until the provider has the new definition of a domain.
	NewDefinition Awaited = "NewDefinition"
	// ReadableDefinition lasts until faultline can read whether it has.
	ReadableDefinition Awaited = "ReadableDefinition"

	// Creation lasts until Cluster API has created the control plane.
	Creation Awaited = "Creation"
	// ReadableObject lasts while the control plane cannot be read.
	ReadableObject Awaited = "ReadableObject"
	// StatusUpdate lasts until the control plane's status shows faultline's last step.
	StatusUpdate Awaited = "StatusUpdate"
	// OtherRollout lasts while the control plane scales, upgrades or rolls out for another reason.
	OtherRollout Awaited = "OtherRollout"
	// TopologyReconcile lasts until Cluster API has reconciled the Cluster.
	TopologyReconcile Awaited = "TopologyReconcile"
	// PendingUpgrade lasts until Cluster API hands the control plane its new version.
	PendingUpgrade Awaited = "PendingUpgrade"
	// EtcdHealth lasts until the control plane calls etcd healthy.
	EtcdHealth Awaited = "EtcdHealth"
	// MemberAvailability lasts until every member is available.
	MemberAvailability Awaited = "MemberAvailability"
	// QuorumReturn is for a quorum that has only just been lost, and may be back in a moment.
	QuorumReturn Awaited = "QuorumReturn"
	// DeadMembersDeletion lasts until faultline has deleted the Decision's dead members.
	DeadMembersDeletion Awaited = "DeadMembersDeletion"

	// SteadyDomains lasts until the workers in each of the control plane's domains have stayed available.
	SteadyDomains Awaited = "SteadyDomains"
	// RolloutAfter lasts until a rollout.after that the user has set has come.
	RolloutAfter Awaited = "RolloutAfter"
	// NextSecond lasts until the newest Machine is a second old, so that a rollout.after can lie after it.
	NextSecond Awaited = "NextSecond"

	// Schedule lasts until a window opens, or a freeze or a pause of the rollouts ends.
	Schedule Awaited = "Schedule"

	// Unpause lasts while the Cluster or the control plane is paused.
	Unpause Awaited = "Unpause"
	// QuorumRestore lasts until the user has brought members back, or restored etcd.
	QuorumRestore Awaited = "QuorumRestore"
	// FailedMembersRemoval lasts until the user or a health check has deleted the failed members.
	FailedMembersRemoval Awaited = "FailedMembersRemoval"
	// OverdueSuccessor is a replacement that has taken too long.
	OverdueSuccessor Awaited = "OverdueSuccessor"
	// ManualDeletion is for a kind that the user must move by deleting its Machines.
	ManualDeletion Awaited = "ManualDeletion"
	// ManualRollout is for a control plane that the user must move with a rollout.after.
	ManualRollout Awaited = "ManualRollout"
	// UsersMark lasts while the user has marked a well-placed member, which would go in place of the misplaced one.
	UsersMark Awaited = "UsersMark"
	// RetryPermission follows a replacement that did not help, until the user allows another.
	RetryPermission Awaited = "RetryPermission"
)

// Party is who or what ends a wait.
type Party int

const (
	// Nobody has to act: the control plane is to stay as it is.
	Nobody Party = iota
	// Machines are being replaced.
	Machines
	// OtherControlPlanes have all the Fleet's turns.
	OtherControlPlanes
	// InfrastructureProvider has yet to follow a change of domains.
	InfrastructureProvider
	// ClusterAPI has other work to finish.
	ClusterAPI
	// Time alone ends the wait.
	Time
	// Calendar ends it at a time that is known, or once the user resumes the rollouts.
	Calendar
	// User has to act.
	User
)

// EndedBy says who or what ends a wait.
func (a Awaited) EndedBy() Party {
	switch a {
	case Successor, RolloutByAge:
		return Machines
	case FleetQueue, FleetTurn:
		return OtherControlPlanes
	case ProviderOffer, ProviderRepair, NewDefinition, ReadableDefinition:
		return InfrastructureProvider
	case Creation, ReadableObject, StatusUpdate, OtherRollout, TopologyReconcile, PendingUpgrade, EtcdHealth, MemberAvailability, QuorumReturn, DeadMembersDeletion:
		return ClusterAPI
	case SteadyDomains, RolloutAfter, NextSecond:
		return Time
	case Schedule:
		return Calendar
	case Unpause, QuorumRestore, FailedMembersRemoval, OverdueSuccessor, ManualDeletion, ManualRollout, UsersMark, RetryPermission:
		return User
	}
	return Nobody
}

// IsActive reports whether a control plane is being moved, or would be if it could. One that waits for its time is not.
func (a Awaited) IsActive() bool { return a.EndedBy() != Nobody && a.EndedBy() != Calendar }
