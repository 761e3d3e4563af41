package pool

import (
	"slices"
	"time"
)

// Awaited is what a pool waits for. Each has one party that can end it.
type Awaited string

const (
	// ClusterAPI is yet to see the Cluster as it is stored.
	ClusterAPI Awaited = "ClusterAPI"
	// Creation of the MachineDeployment is up to Cluster API.
	Creation Awaited = "Creation"
	// UserPause is the annotation that pauses a MachineDeployment. Removing it is up to the user.
	UserPause Awaited = "UserPause"
	// UpgradeTurn comes once the control plane and the MachineDeployments before this one are upgraded.
	UpgradeTurn Awaited = "UpgradeTurn"
	// DeferredUpgrade is up to the user, who has deferred or held it.
	DeferredUpgrade Awaited = "DeferredUpgrade"
	// Machines are yet to be made by the MachineDeployment.
	Machines Awaited = "Machines"
	// Availability of Machines that exist is up to their domain.
	Availability Awaited = "Availability"
	// Turns are those of the domains in which the pool replaces other entries.
	Turns Awaited = "Turns"
	// Shortfall ends when the domain provides its machines, or when they spill.
	Shortfall Awaited = "Shortfall"
	// Recovery of a domain whose machines have spilled is up to that domain.
	Recovery Awaited = "Recovery"
)

// These are a rollout's.
const (
	// UpToDate Machines in place of an entry's outdated ones are up to Cluster API and the domain.
	UpToDate Awaited = "UpToDate"
	// Removal of the Machines of an entry that has been replaced is up to Cluster API.
	Removal Awaited = "Removal"
	// Rolled is the domain whose turn it is, which the next one waits for.
	Rolled Awaited = "Rolled"
	// Soak ends by itself.
	Soak Awaited = "Soak"
	// Approval and Resumption are up to the user.
	Approval   Awaited = "Approval"
	Resumption Awaited = "Resumption"
	// OtherDomain has unavailable machines, so starting would make two weak domains.
	OtherDomain Awaited = "OtherDomain"
	// HeldDomain is silent or recovering, so a turn could delete Machines that are about to come back.
	HeldDomain Awaited = "HeldDomain"
	// Version reaches the MachineDeployments once the control plane has it.
	Version Awaited = "Version"
	// Gates are yet to close, or the change is yet to reach every domain.
	Gates Awaited = "Gates"
	// ControlPlane is being rolled out. A change that fails there is not to reach a worker.
	ControlPlane Awaited = "ControlPlane"
)

// These are one entry's.
const (
	// Scaling the MachineDeployment into its bounds is up to faultline's controller.
	Scaling Awaited = "Scaling"
	// Status of its Machines or MachineSets is up to Cluster API, which must first reach the workload cluster.
	Status Awaited = "Status"
	// CurrentSet is the MachineSet of the new template, for which the controller unpauses the MachineDeployment for a moment.
	CurrentSet Awaited = "CurrentSet"
	// ReplacementStart comes once no other replacement is under way, and the MachineDeployment neither rolls nor awaits an upgrade.
	ReplacementStart Awaited = "ReplacementStart"
	// Successor is the new Machine of a replacement.
	Successor Awaited = "Successor"
	// Marks are up to the user, who must choose the Machines that a manual pool gives up.
	Marks Awaited = "Marks"
	// Update and Repair are up to the user, who must name each outdated or failed Machine of a manual pool.
	Update Awaited = "Update"
	Repair Awaited = "Repair"
	// Remediation is up to the user too, for an outdated Machine under their own OnDelete strategy.
	Remediation Awaited = "Remediation"
)

// Wait is one thing that keeps a pool from being at rest.
type Wait struct {
	For           Awaited
	Entry, Domain string
	// Machines is the number that the entry must ask for, or have.
	Machines int32
	// Machine names the one that the wait is about, if there is one.
	Machine string
	Since   time.Time
	// Until is when a wait ends by itself, if that is known.
	Until time.Time
}

// moveWaits lists what keeps a pool with these slots from being at rest.
func moveWaits(slots []Slot, at Moment) []Wait {
	var waits []Wait
	for _, s := range slots {
		wait := func(awaited Awaited, machines int32) {
			w := Wait{For: awaited, Entry: s.Entry, Domain: s.Domain, Machines: machines, Since: at.Written}
			if s.Move != nil {
				w.Since = s.Move.Since
			}
			waits = append(waits, w)
		}
		switch {
		case s.Phase == Steady || s.Shareless():
		case s.keeping(s.Bounds.Max).available < s.Target-s.Spill.Spilled:
			wait(s.obstacle(), s.Target)
		case s.Phase == Surplus && s.Live.Available < s.Live.Machines:
			wait(Availability, s.Live.Machines) // scaling down might take an available one and leave this
		}
	}
	if len(waits) == 0 && slices.ContainsFunc(slots, func(s Slot) bool { return s.Phase == Leaving && s.AwaitsTurn }) {
		return []Wait{{For: Turns}}
	}
	if len(waits) == 0 && len(slots) > 0 && slots[0].Move != nil {
		return []Wait{{For: ClusterAPI, Since: slots[0].Move.Since}}
	}
	return waits
}

func spillWaits(slots []Slot, after time.Duration) (waits []Wait) {
	for _, s := range slots {
		if s.Spill.Spilled > 0 {
			waits = append(waits, Wait{For: Recovery, Entry: s.Entry, Domain: s.Domain, Machines: s.Spill.Spilled, Since: s.Spill.Since})
		}
		if !s.Spill.Short.IsZero() {
			waits = append(waits, Wait{For: Shortfall, Entry: s.Entry, Domain: s.Domain, Since: s.Spill.Short, Until: s.Spill.Short.Add(after)})
		}
	}
	return waits
}

// obstacle says why a slot does not have its target available.
func (s Slot) obstacle() Awaited {
	switch {
	case !s.Live.Exists:
		return Creation
	case s.Live.Machines >= s.Target:
		return Availability
	case s.Live.Held != "":
		return s.Live.Held
	}
	return Machines
}
