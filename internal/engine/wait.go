package engine

import "time"

// Wait is one thing that keeps a pool from being at rest. No handler acts on it: whatever the controller must do is an Action.
type Wait struct {
	For           Awaited
	Entry, Domain string
	// Machines is the number that the entry must ask for, or have.
	Machines int32
	// Machine names the one that the wait is about, if there is one.
	Machine string
	// Since is when the wait's cause began.
	Since time.Time
	// Until is when the wait ends by itself. It is zero unless that is known.
	Until time.Time
}

// Awaited is what a wait is for.
type Awaited string

// The waits of a pool's move, and of its spill-over.
const (
	// ClusterAPI is yet to see the Cluster as it is stored.
	ClusterAPI Awaited = "ClusterAPI"
	// DeploymentCreation lasts until Cluster API has created the entry's MachineDeployment.
	DeploymentCreation Awaited = "DeploymentCreation"
	// UserPause lasts until the user removes the paused annotation from the MachineDeployment.
	UserPause Awaited = "UserPause"
	// UpgradeSlot lasts until Cluster API has upgraded the control plane and the MachineDeployments before this one.
	UpgradeSlot Awaited = "UpgradeSlot"
	// DeferredUpgrade lasts while the user defers or holds the MachineDeployment's upgrade.
	DeferredUpgrade Awaited = "DeferredUpgrade"
	// MachineCreation lasts until the MachineDeployment has created its Machines.
	MachineCreation Awaited = "MachineCreation"
	// Availability lasts until Machines that exist are available.
	Availability Awaited = "Availability"
	// ReplacementTurns lasts until each domain in which the pool replaces another entry has had its turn.
	ReplacementTurns Awaited = "ReplacementTurns"
	// Shortfall lasts until the domain provides its Machines, or until they spill.
	Shortfall Awaited = "Shortfall"
	// SpillRecovery lasts until a domain whose Machines have spilled provides them again.
	SpillRecovery Awaited = "SpillRecovery"
)

// The waits of a rollout.
const (
	// UpToDateMachines lasts until Cluster API has replaced an entry's outdated Machines, and the new ones are available.
	UpToDateMachines Awaited = "UpToDateMachines"
	// Removal lasts until Cluster API has deleted the Machines of an entry that has been replaced.
	Removal Awaited = "Removal"
	// CurrentTurn is the next domain's wait for the one that is rolling.
	CurrentTurn Awaited = "CurrentTurn"
	// Soak lasts until the domain that has just rolled has been available for the soak's time.
	Soak Awaited = "Soak"
	// SoakRestart lasts until a Machine that has failed during the soak is available again.
	SoakRestart Awaited = "SoakRestart"
	// Approval lasts until the user runs faultline rollout approve.
	Approval Awaited = "Approval"
	// Resumption lasts until the user runs faultline rollout resume.
	Resumption Awaited = "Resumption"
	// OtherDomain lasts while another domain has unavailable Machines, since a turn would make that two domains.
	OtherDomain Awaited = "OtherDomain"
	// HeldDomain lasts while the domain is silent or recovering, since a turn could delete Machines that are about to come back.
	HeldDomain Awaited = "HeldDomain"
	// ControlPlaneVersion lasts until the control plane is upgraded, and Cluster API gives the MachineDeployments the version.
	ControlPlaneVersion Awaited = "ControlPlaneVersion"
	// ControlPlaneRollout lasts while the control plane has outdated Machines. A change that fails there must not reach a worker.
	ControlPlaneRollout Awaited = "ControlPlaneRollout"
	// ClosedGates lasts until the change has reached every domain, and the other domains' gates have closed.
	ClosedGates Awaited = "ClosedGates"
	// ReadableTemplates lasts while the entry's templates cannot be read, since a revert could then pass for a new change.
	ReadableTemplates Awaited = "ReadableTemplates"
)

// The waits for the time that the user has chosen.
const (
	// Schedule lasts while that is closed: outside the windows, in a freeze, and for a move also during a pause.
	Schedule Awaited = "Schedule"
	// Staging lasts until the Clusters that go first have had the change for long enough.
	Staging Awaited = "Staging"
)

// The waits of one entry.
const (
	// Scaling lasts until faultline's controller has scaled the MachineDeployment into its bounds.
	Scaling Awaited = "Scaling"
	// CurrentSet lasts until faultline's controller has had Cluster API create the MachineSet of the new template.
	CurrentSet Awaited = "CurrentSet"
	// MachineStatus lasts until Cluster API has written the status of the entry's Machines and MachineSets.
	MachineStatus Awaited = "MachineStatus"
	// ReplacementStart lasts while another replacement is under way, or the MachineDeployment rolls or awaits an upgrade.
	ReplacementStart Awaited = "ReplacementStart"
	// Successor lasts until the new Machine of a replacement is available.
	Successor Awaited = "Successor"
	// DeleteMarks lasts until the user has marked the Machines that a manual pool is to give up.
	DeleteMarks Awaited = "DeleteMarks"
	// ManualUpdate lasts until the user replaces an outdated Machine of a manual pool.
	ManualUpdate Awaited = "ManualUpdate"
	// ManualRepair lasts until the user replaces a failed Machine of a manual pool.
	ManualRepair Awaited = "ManualRepair"
	// ManualRemediation lasts until the user replaces an unhealthy Machine that is outdated under their own OnDelete strategy.
	ManualRemediation Awaited = "ManualRemediation"
)

// The waits for the workload cluster. faultline rollout approve passes each of them.
const (
	// WorkloadReport lasts until faultline has looked into the workload cluster.
	WorkloadReport Awaited = "WorkloadReport"
	// Workloads lasts until what runs there is ready for a domain's turn, or has recovered from it.
	Workloads Awaited = "Workloads"
	// LocalVolume lasts while a Machine that is to go has one.
	LocalVolume Awaited = "LocalVolume"
)

// IsForWorkloads reports whether a wait is one of those.
func (w Wait) IsForWorkloads() bool {
	return w.For == WorkloadReport || w.For == Workloads || w.For == LocalVolume
}

// IsOpenEnded reports whether a wait may rightly last for days, because the user, a domain's recovery or another wait ends it.
// Such a wait is never called stuck, and the controller hears of its end through a watch, or wakes at Until.
func (w Wait) IsOpenEnded() bool {
	switch w.For {
	case ReplacementTurns, SpillRecovery, CurrentTurn, Soak, SoakRestart, Approval, Resumption, HeldDomain, Schedule, Staging,
		ReplacementStart, DeleteMarks, ManualUpdate, ManualRepair, ManualRemediation:
		return true
	}
	return false
}

// IsForController reports whether faultline's own controller ends a wait.
func (w Wait) IsForController() bool { return w.For == Scaling || w.For == CurrentSet }

// IsStuck reports whether a wait should have ended by now.
func (w Wait) IsStuck(limit StuckAfter, now time.Time) bool {
	return !w.IsOpenEnded() && limit.Exceeded(Later(w.Since, w.Until), now)
}
