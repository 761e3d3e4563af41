package pool

import (
	"slices"
	"time"
)

// Deployment is an entry's MachineDeployment, with its MachineSets and their Machines.
type Deployment struct {
	Replicas int32
	// MaxSurge is that of its RollingUpdate strategy, and MaxInFlight the most Machines that may be remediated at once.
	MaxSurge, MaxInFlight int32
	// MayDrop says that its RollingUpdate strategy may delete a Machine before making one.
	MayDrop          bool
	Paused, OnDelete bool
	// Gated says that it has the mark of faultline's pause, and GatedAt is when that was set, if that is known.
	Gated   bool
	GatedAt time.Time
	// ShortAt is since when it has had fewer Machines than replicas. It is zero while it has them all.
	ShortAt time.Time
	// Observed says that its controller has seen its spec.
	Observed bool
	// OldestFirst says that the user has chosen that order of deletion.
	OldestFirst bool
	// Midway says that it has been given a version on the way to the topology's, and Cluster API writes no more to it for now.
	Midway bool
	// Reverted says that some of its outdated Machines differ from its template in nothing but that template's name.
	Reverted bool
	// Sets and Machines are oldest first.
	Sets     []Set
	Machines []Machine
}

// Set is a MachineSet.
type Set struct {
	Name     string
	Replicas int32
	// Current says that it has the MachineDeployment's template.
	Current bool
	// OldVersion says that it has an earlier Kubernetes version, so that Cluster API's preflight checks let it make no Machine.
	OldVersion bool
	// Counted is the number of Machines in its status. It is nil while it has no status.
	Counted *int32
	// Available is the number of them that its status counts as available.
	Available int32
}

// State is how far a Machine has come.
type State string

const (
	// Unknown has an instance, and no status that tells of its Node. Every Machine is so after a restore.
	Unknown State = "Unknown"
	// Starting has never had a Node.
	Starting State = "Starting"
	// Unready has a Node, and is not available.
	Unready State = "Unready"
	// Available is as Cluster API's condition of that name says.
	Available State = "Available"
	// Deleting is on its way out.
	Deleting State = "Deleting"
)

// Machine is a worker.
type Machine struct {
	Name, Set string
	State     State
	Outdated  bool
	// Marked says that it has the annotation delete-machine, and Requested that the user has asked for its replacement.
	Marked, Requested bool
	// MarkedByUs says that the mark is faultline's.
	MarkedByUs bool
	// StandIn says that an evacuation has made it.
	StandIn bool
	// Unhealthy says that a health check has chosen it, and Overdue that it has been Starting for too long.
	Unhealthy, Overdue bool
	// MadeAt is when it was created, OutdatedAt when it became outdated, and UnavailableAt since when it has not been available.
	MadeAt, OutdatedAt, UnavailableAt time.Time
}

func (m Machine) stays() bool { return m.State != Deleting }

func (m Machine) staysOutdated() bool { return m.stays() && m.Outdated }

func (m Machine) staysUnmarked() bool { return m.stays() && !m.Marked }

// staysUnnamed reports whether a manual pool must keep a Machine. faultline's own mark may be left from before the pool became manual.
func (m Machine) staysUnnamed() bool { return m.stays() && (!m.Marked || m.MarkedByUs && !m.Requested) }

func (m Machine) failed() bool { return m.State == Unready || m.Overdue }

func in(state State) func(Machine) bool { return func(m Machine) bool { return m.State == state } }

// count returns the number of Machines that match. An entry that has no MachineDeployment has none.
func (d *Deployment) count(match func(Machine) bool) (n int32) {
	if d == nil {
		return 0
	}
	for _, m := range d.Machines {
		if match(m) {
			n++
		}
	}
	return n
}

// find returns the oldest Machine that matches, or nil.
func (d *Deployment) find(match func(Machine) bool) *Machine {
	if d == nil {
		return nil
	}
	if i := slices.IndexFunc(d.Machines, match); i >= 0 {
		return &d.Machines[i]
	}
	return nil
}

// latest returns the latest of a time of the Machines.
func (d *Deployment) latest(of func(Machine) time.Time) (last time.Time) {
	if d == nil {
		return last
	}
	for _, m := range d.Machines {
		last = later(last, of(m))
	}
	return last
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// current returns the MachineSet that has the MachineDeployment's template. A paused MachineDeployment makes none, so it may be nil.
func (d *Deployment) current() *Set {
	if i := slices.IndexFunc(d.Sets, func(s Set) bool { return s.Current }); i >= 0 {
		return &d.Sets[i]
	}
	return nil
}

// mixed reports whether several MachineSets ask for Machines.
func (d *Deployment) mixed() bool {
	active := 0
	for _, s := range d.Sets {
		if s.Replicas > 0 {
			active++
		}
	}
	return active > 1
}

// running returns the MachineSet that Cluster API scales while the MachineDeployment is paused and not mixed.
func (d *Deployment) running() Set {
	if i := slices.IndexFunc(d.Sets, func(s Set) bool { return s.Replicas > 0 }); i >= 0 {
		return d.Sets[i]
	}
	if d.current() != nil || len(d.Sets) == 0 {
		return Set{Current: true}
	}
	return d.Sets[len(d.Sets)-1]
}

// asked is the number of Machines that the MachineSets ask for.
func (d *Deployment) asked() (n int32) {
	for _, s := range d.Sets {
		n += s.Replicas
	}
	return n
}

// shrinking reports whether a MachineSet is yet to delete a Machine that it no longer asks for, or a Machine's set is not known.
func (d *Deployment) shrinking() bool {
	var inSets int32
	for _, s := range d.Sets {
		has := d.count(func(m Machine) bool { return m.Set == s.Name && m.stays() })
		if has > s.Replicas {
			return true
		}
		inSets += has
	}
	return inSets != d.count(Machine.stays)
}

// statusBehind reports whether the status of an outdated MachineSet shows fewer Machines than it has, or fewer available. Unpaused,
// either strategy would take that for Machines that it can do without.
func (d *Deployment) statusBehind() bool {
	return slices.ContainsFunc(d.Sets, func(s Set) bool {
		machines := d.count(func(m Machine) bool { return m.Set == s.Name })
		available := d.count(func(m Machine) bool { return m.Set == s.Name && m.State == Available })
		return !s.Current && s.Replicas > 0 && (s.Counted == nil || *s.Counted < machines || s.Available < available)
	})
}

// Unknown reports whether a status is missing, as it is after clusterctl move or a restore.
func (d *Deployment) Unknown() bool {
	return d != nil && (d.find(in(Unknown)) != nil || slices.ContainsFunc(d.Sets, func(s Set) bool { return !s.Current && s.Replicas > 0 && s.Counted == nil }))
}
