package engine

import (
	"slices"
	"time"
)

// Deployment is an entry's MachineDeployment, with its MachineSets and their Machines.
// A nil Deployment stands for one that Cluster API has yet to create, and has no Machines.
type Deployment struct {
	Replicas int32
	// MaxSurge is that of its RollingUpdate strategy.
	MaxSurge int32
	// MayDeleteFirst says that this strategy may delete a Machine before it creates one.
	MayDeleteFirst bool
	// MaxInFlight is the most Machines that may be remediated at once.
	MaxInFlight      int32
	Paused, OnDelete bool
	// PausedByUs says that it has the mark of faultline's pause. PausedByUsAt is zero unless the mark says when that was set.
	PausedByUs   bool
	PausedByUsAt time.Time
	// ShortAt is since when it has had fewer Machines than replicas. It is zero while it has them all.
	ShortAt time.Time
	// Observed says that its controller has seen its spec.
	Observed bool
	// OldestFirst says that the user has chosen that order of deletion.
	OldestFirst bool
	// HasInterimVersion says that a chained upgrade has given it a version on the way to the topology's. Cluster API writes no more to it for now.
	HasInterimVersion bool
	// Template changes whenever what its Machines are made from does.
	Template string
	// Reverted says that some of its outdated Machines differ from its templates in nothing but those templates' names.
	Reverted bool
	// TemplatesUnreadable says that it is not known whether that is so.
	TemplatesUnreadable bool
	// Sets and Machines are oldest first.
	Sets     []MachineSet
	Machines []Machine
}

// MachineSet is one of a MachineDeployment's.
type MachineSet struct {
	Name     string
	Replicas int32
	// Current says that it has the MachineDeployment's template.
	Current bool
	// OldVersion says that it has an earlier Kubernetes version, so that Cluster API's preflight checks let it create no Machine.
	OldVersion bool
	// StatusReplicas is nil while it has no status.
	StatusReplicas  *int32
	StatusAvailable int32
}

// Count returns the number of Machines that match.
func (d *Deployment) Count(match func(Machine) bool) (n int32) {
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

// Find returns the oldest Machine that matches, or nil.
func (d *Deployment) Find(match func(Machine) bool) *Machine {
	if d == nil {
		return nil
	}
	if i := slices.IndexFunc(d.Machines, match); i >= 0 {
		return &d.Machines[i]
	}
	return nil
}

// Where returns the Machines that match.
func (d *Deployment) Where(match func(Machine) bool) []Machine {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Machines), func(m Machine) bool { return !match(m) })
}

// Has reports whether any Machine matches.
func (d *Deployment) Has(match func(Machine) bool) bool { return d.Find(match) != nil }

// LastCreated returns when the newest Machine was created.
func (d *Deployment) LastCreated() time.Time {
	return d.latest(func(m Machine) time.Time { return m.CreatedAt })
}

// LastOutdated returns when a Machine last became outdated.
func (d *Deployment) LastOutdated() time.Time {
	return d.latest(func(m Machine) time.Time { return m.OutdatedAt })
}

func (d *Deployment) latest(timeOf func(Machine) time.Time) (last time.Time) {
	if d == nil {
		return last
	}
	for _, m := range d.Machines {
		last = Later(last, timeOf(m))
	}
	return last
}

// IsEmpty reports whether the MachineDeployment has no Machine and asks for none.
func (d *Deployment) IsEmpty() bool { return d.Replicas == 0 && len(d.Machines) == 0 }

// CurrentSet returns the MachineSet that has the MachineDeployment's template. A paused MachineDeployment creates none, so it may be nil.
func (d *Deployment) CurrentSet() *MachineSet {
	if i := slices.IndexFunc(d.Sets, func(s MachineSet) bool { return s.Current }); i >= 0 {
		return &d.Sets[i]
	}
	return nil
}

// IsMixed reports whether several MachineSets ask for Machines.
func (d *Deployment) IsMixed() bool {
	active := 0
	for _, s := range d.Sets {
		if s.Replicas > 0 {
			active++
		}
	}
	return active > 1
}

// ScaledSet returns the MachineSet that Cluster API scales while the MachineDeployment is paused and not mixed.
func (d *Deployment) ScaledSet() MachineSet {
	if i := slices.IndexFunc(d.Sets, func(s MachineSet) bool { return s.Replicas > 0 }); i >= 0 {
		return d.Sets[i]
	}
	if d.CurrentSet() != nil || len(d.Sets) == 0 {
		return MachineSet{Current: true}
	}
	return d.Sets[len(d.Sets)-1]
}

// SetReplicas is the sum of the MachineSets' replicas.
func (d *Deployment) SetReplicas() (n int32) {
	for _, s := range d.Sets {
		n += s.Replicas
	}
	return n
}

// IsScalingDown reports whether a MachineSet has yet to delete a Machine that it no longer asks for, or a Machine's set is not known.
func (d *Deployment) IsScalingDown() bool {
	var inSets int32
	for _, s := range d.Sets {
		has := d.Count(func(m Machine) bool { return m.Set == s.Name && m.Active() })
		if has > s.Replicas {
			return true
		}
		inSets += has
	}
	return inSets != d.Count(Machine.Active)
}

// StatusIsBehind reports whether the status of an outdated MachineSet shows fewer Machines than it has, or fewer that are available.
// Once unpaused, either strategy would conclude that it can do without those Machines.
func (d *Deployment) StatusIsBehind() bool {
	return slices.ContainsFunc(d.Sets, func(s MachineSet) bool {
		if s.Current || s.Replicas == 0 {
			return false
		}
		machines := d.Count(func(m Machine) bool { return m.Set == s.Name })
		available := d.Count(func(m Machine) bool { return m.Set == s.Name && m.State == Available })
		return s.StatusReplicas == nil || *s.StatusReplicas < machines || s.StatusAvailable < available
	})
}

// StatusIsMissing reports whether a Machine or an outdated MachineSet has no status, as after clusterctl move or a restore.
func (d *Deployment) StatusIsMissing() bool {
	lacksStatus := func(s MachineSet) bool { return !s.Current && s.Replicas > 0 && s.StatusReplicas == nil }
	return d != nil && (d.Has(In(Unknown)) || slices.ContainsFunc(d.Sets, lacksStatus))
}
