package pool

import "time"

// Awaited is what a pool waits for. Each has one party that can end it.
type Awaited string

const (
	// ClusterAPI is yet to see the Cluster as it is stored.
	ClusterAPI Awaited = "ClusterAPI"
	// Creation of the MachineDeployment is up to Cluster API.
	Creation Awaited = "Creation"
	// Scaling the MachineDeployment into its bounds is up to faultline's controller.
	Scaling Awaited = "Scaling"
	// Unpause of the MachineDeployment is up to the user.
	Unpause Awaited = "Unpause"
	// UpgradeTurn comes once the control plane and the MachineDeployments before this one are upgraded.
	UpgradeTurn Awaited = "UpgradeTurn"
	// DeferredUpgrade is up to the user, who has deferred or held it.
	DeferredUpgrade Awaited = "DeferredUpgrade"
	// Machines are yet to be made by the MachineDeployment.
	Machines Awaited = "Machines"
	// Availability of Machines that exist is up to their domain.
	Availability Awaited = "Availability"
	// Shortfall ends when the domain provides its machines, or when they spill.
	Shortfall Awaited = "Shortfall"
	// Recovery of a domain whose machines have spilled is up to that domain.
	Recovery Awaited = "Recovery"
)

// These are a rollout's.
const (
	// Replacement of an entry's outdated Machines is up to Cluster API and the domain.
	Replacement Awaited = "Replacement"
	// Rolled is the domain whose turn it is, which the next one waits for.
	Rolled Awaited = "Rolled"
	// Soak ends by itself.
	Soak Awaited = "Soak"
	// Approval and Resumption are up to the user.
	Approval   Awaited = "Approval"
	Resumption Awaited = "Resumption"
	// OtherDomain has unavailable machines, so starting would make two weak domains.
	OtherDomain Awaited = "OtherDomain"
	// Version reaches the MachineDeployments once the control plane has it.
	Version Awaited = "Version"
	// Gates are yet to close, or the change is yet to reach every domain.
	Gates Awaited = "Gates"

	// Freezing and Thawing pause and unpause a MachineDeployment.
	Freezing Awaited = "Freezing"
	Thawing  Awaited = "Thawing"
	// Opening is for a MachineDeployment that no edit to its entry reaches.
	Opening Awaited = "Opening"
	// Repointing takes a MachineDeployment back to the templates that a revert has made again under new names.
	Repointing Awaited = "Repointing"
	// Remediation replaces an unhealthy Machine that is outdated.
	Remediation Awaited = "Remediation"
)

// Chores are the rollout's waits that are up to faultline's controller.
var Chores = []Awaited{Freezing, Thawing, Opening, Repointing, Remediation}

// Wait is one thing that keeps a pool from being at rest.
type Wait struct {
	For           Awaited
	Entry, Domain string
	// Machines is the number that the entry must ask for, or have.
	Machines int32
	Since    time.Time
	// Until is when a wait ends by itself, if that is known.
	Until time.Time
}

// Waits lists what keeps a pool with these slots from being at rest.
func Waits(slots []Slot, at Moment) []Wait {
	var waits []Wait
	for _, s := range slots {
		wait := func(awaited Awaited, machines int32) {
			w := Wait{For: awaited, Entry: s.Entry, Domain: s.Domain, Machines: machines, Since: at.Written}
			if s.Move != nil {
				w.Since = s.Move.Since
			}
			waits = append(waits, w)
		}
		if replicas := s.Bounds.Clamp(s.Live.Replicas); s.Live.Exists && replicas != s.Live.Replicas && s.unattended() {
			wait(Scaling, replicas)
		}
		switch {
		case s.Phase == Steady || s.Shareless():
		case s.keeping(s.Bounds.Max).available < s.Target-s.Spill.Spilled:
			wait(s.obstacle(), s.Target)
		case s.Phase == Surplus && s.Live.Available < s.Live.Machines:
			wait(Availability, s.Live.Machines) // scaling down might take an available one and leave this
		}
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

// unattended reports whether nobody else will scale a slot's MachineDeployment. The autoscaler leaves one
// that is outside its bounds alone, and Cluster API writes nothing to one that awaits an upgrade.
func (s Slot) unattended() bool {
	return s.Autoscaled || s.Live.Held == UpgradeTurn || s.Live.Held == DeferredUpgrade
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
