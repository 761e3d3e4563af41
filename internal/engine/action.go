package engine

// Action is one write to an entry's MachineDeployment, or to one of its MachineSets or Machines.
// Only the controller can make it, because no field of the Cluster asks for it.
type Action struct {
	Do    Verb
	Why   Reason
	Entry string
	// Name is the MachineSet's or the Machine's.
	Name     string
	Replicas int32
	// OnDelete chooses the MachineDeployment's strategy: OnDelete, or else RollingUpdate.
	OnDelete bool
}

// ClosesGate reports whether an action is part of closing a gate. No other action is taken before the Cluster is stored as it has been decided.
func (a Action) ClosesGate() bool { return a.Do == Pause || a.Do == CancelSurge }

// Verb is what an action does.
type Verb string

const (
	// Pause sets a MachineDeployment's spec.paused and its strategy.
	Pause Verb = "Pause"
	// Unpause clears spec.paused, and sets the strategy.
	Unpause Verb = "Unpause"
	// SetStrategy sets the strategy alone.
	SetStrategy Verb = "SetStrategy"
	// Repoint points a MachineDeployment at the templates of an outdated MachineSet, which a revert has made again under new names.
	Repoint Verb = "Repoint"
	// ScaleDeployment sets a MachineDeployment's replicas.
	ScaleDeployment Verb = "ScaleDeployment"
	// ScaleSet sets a MachineSet's replicas.
	ScaleSet Verb = "ScaleSet"
	// CancelSurge is ScaleSet for a MachineDeployment that is about to be paused.
	CancelSurge Verb = "CancelSurge"
	// Mark annotates a Machine with delete-machine.
	Mark Verb = "Mark"
	// Unmark removes that annotation.
	Unmark Verb = "Unmark"
	// Remediate deletes a Machine.
	Remediate Verb = "Remediate"
	// NoteStandIn records on a Machine that an evacuation has made it.
	NoteStandIn Verb = "NoteStandIn"
	// ForgetStandIn removes that record.
	ForgetStandIn Verb = "ForgetStandIn"
)

// Reason is the code by which the log says why an action was taken.
type Reason string

// The reasons of the gate engine's actions.
const (
	NotItsTurn        Reason = "NotItsTurn"
	ClusterHalted     Reason = "ClusterPausedOrStatusMissing"
	DomainHeld        Reason = "DomainHeld"
	ItsTurn           Reason = "ItsTurn"
	NoLongerGated     Reason = "NoLongerGated"
	NeedsMachineSet   Reason = "NeedsMachineSet"
	FollowsEntry      Reason = "FollowsEntry"
	TemplateReverted  Reason = "TemplateReverted"
	OutsideBounds     Reason = "OutsideBounds"
	ResizedBehindGate Reason = "ResizedBehindGate"
	SuccessorReady    Reason = "SuccessorReady"
	SuccessorFailed   Reason = "SuccessorFailed"
	NoLongerSurplus   Reason = "NoLongerSurplus"
	Surplus           Reason = "Surplus"
	FailedHealthCheck Reason = "FailedHealthCheck"
	EvacuationBegun   Reason = "EvacuationBegun"
	EvacuationOver    Reason = "EvacuationOver"
)
