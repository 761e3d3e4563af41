package engine

import "time"

// Machine is a worker.
type Machine struct {
	Name, Set string
	State     MachineState
	Outdated  bool
	// Marked says that it has the annotation delete-machine, and MarkedByUs that faultline has set that.
	Marked, MarkedByUs bool
	// ReplacementRequested says that the user has run faultline replace for it.
	ReplacementRequested bool
	// StandIn says that an evacuation has made it.
	StandIn bool
	// Unhealthy says that a health check has chosen it.
	Unhealthy bool
	// NotReady says that its Node answers, and reports that it is not ready.
	NotReady bool
	// Volumes is what is known of its local volumes.
	Volumes Volumes
	// Overdue says that it has been Starting for too long.
	Overdue bool
	// OutdatedAt and UnavailableAt are zero while it is up to date, or available.
	CreatedAt, OutdatedAt, UnavailableAt time.Time
}

// MachineState is how far a Machine has come.
type MachineState string

const (
	// Unknown has an instance, and no status that tells of its Node. Every Machine is so after a restore.
	Unknown MachineState = "Unknown"
	// Starting has never had a Node.
	Starting MachineState = "Starting"
	// Unready has a Node, and is not available.
	Unready MachineState = "Unready"
	// Available is as Cluster API's condition of that name says.
	Available MachineState = "Available"
	// Deleting has a deletion timestamp.
	Deleting MachineState = "Deleting"
)

// In returns a filter for the Machines in one state.
func In(state MachineState) func(Machine) bool {
	return func(m Machine) bool { return m.State == state }
}

// Active reports whether a Machine is not being deleted. The filters below match only such Machines.
func (m Machine) Active() bool { return m.State != Deleting }

// ActiveOutdated matches the Machines that a rollout has yet to replace.
func (m Machine) ActiveOutdated() bool { return m.Active() && m.Outdated }

// ActiveUnmarked matches the Machines that lack the annotation delete-machine.
func (m Machine) ActiveUnmarked() bool { return m.Active() && !m.Marked }

// ActiveStandIn matches the Machines that an evacuation has made.
func (m Machine) ActiveStandIn() bool { return m.Active() && m.StandIn }

// MayHaveNode matches the Machines that have had a Node, or of which that is not known.
func (m Machine) MayHaveNode() bool { return m.Active() && m.State != Starting }

// Protected matches the Machines that a manual pool must keep, since the user has not named them.
// faultline's own mark does not count: it may be left from before the pool became manual.
func (m Machine) Protected() bool {
	named := m.Marked && (!m.MarkedByUs || m.ReplacementRequested)
	return m.Active() && !named
}

// Failed reports whether a Machine has lost its Node, or has taken too long to get one.
func (m Machine) Failed() bool { return m.State == Unready || m.Overdue }
