package cluster

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
)

// Live holds what exists of a Cluster's entries, by their names.
type Live struct {
	// Deployments leaves out those that are being deleted.
	Deployments map[string]*clusterv1.MachineDeployment
	// Machines are oldest first.
	Machines map[string][]*clusterv1.Machine
	// StuckAfter, Now and Twins are for whoever reads a Deployment to fill in. Twins holds the MachineSet that a revert has left behind.
	StuckAfter engine.StuckAfter
	Now        time.Time
	Reverts    map[string]*clusterv1.MachineSet
	// Connected is since when Cluster API has been able to find the Nodes. It is nil while it is not.
	Connected *time.Time

	sets     map[string][]*clusterv1.MachineSet
	version  string
	deferred sets.Set[string]
}

// NewLive sorts a Cluster's live objects by entry.
func NewLive(cluster *clusterv1.Cluster, live Inventory) Live {
	return Live{
		Deployments: live.DeploymentsByEntry(), Machines: live.MachinesByEntry(), Connected: Connected(cluster),
		sets: live.SetsByDeployment(), version: cluster.Spec.Topology.Version, deferred: entries.Deferred(entries.Of(cluster)),
	}
}

// SetsOf returns an entry's MachineSets, oldest first.
func (l Live) SetsOf(name string) []*clusterv1.MachineSet {
	if md := l.Deployments[name]; md != nil {
		return l.sets[format.MustFormatValue(md.Name)]
	}
	return nil
}

// CountOf returns the number of an entry's Machines that are not on their way out.
func (l Live) CountOf(name string) int32 { return l.of(name).Machines }

// CountOutdated returns the number of an entry's Machines that are not being deleted and are not up to date.
func (l Live) CountOutdated(name string) (n int32) {
	for _, m := range l.Machines[name] {
		if m.DeletionTimestamp.IsZero() && IsOutdated(m) {
			n++
		}
	}
	return n
}

// IsOnDelete reports whether a MachineDeployment replaces a Machine only once someone has deleted it.
func IsOnDelete(md *clusterv1.MachineDeployment) bool {
	return md.Spec.Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

// AwaitsUpgrade reports whether Cluster API withholds the topology's version from an entry's
// MachineDeployment. Meanwhile it writes nothing to it, and that makes no Machine.
func (l Live) AwaitsUpgrade(name string) bool {
	md := l.Deployments[name]
	return md != nil && md.Spec.Template.Spec.Version != "" && md.Spec.Template.Spec.Version != l.version
}

func (l Live) of(name string) pool.Live {
	md := l.Deployments[name]
	if md == nil {
		return pool.Live{}
	}
	live := pool.Live{Exists: true, Replicas: entries.Plausible.Clamp(ptr.Deref(md.Spec.Replicas, 0)), Blocked: l.Blocked(name)}
	for _, m := range l.Machines[name] {
		state := l.MachineState(m)
		if state == engine.Deleting {
			live.Deleting++
			continue
		}
		live.Machines++
		if IsMarked(m) {
			live.Marked++
		}
		switch state {
		case engine.Available:
			live.Available++
		case engine.Starting:
			live.Starting++
		}
	}
	for _, set := range l.SetsOf(name) {
		extra := -ptr.Deref(set.Spec.Replicas, 0)
		for _, m := range l.Machines[name] {
			if m.DeletionTimestamp.IsZero() && isIn(m, set.Name) {
				extra++
			}
		}
		live.AboutToGo += max(0, extra)
	}
	if m := l.FirstUnavailable(name); m != nil && m.Status.NodeRef.IsDefined() {
		live.FailedAt = UnavailableSince(m)
	}
	rolls := !IsOnDelete(md) && !ptr.Deref(md.Spec.Paused, false) && l.CountOutdated(name) > 0
	if rolls {
		live.RolloutUnavailable = entries.MaxUnavailable(md.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable, live.Replicas)
	}
	return live
}

// Blocked says why an entry's MachineDeployment makes no Machine, if it does not.
func (l Live) Blocked(name string) engine.Awaited {
	switch md := l.Deployments[name]; {
	case l.AwaitsUpgrade(name) && l.deferred.Has(name):
		return engine.DeferredUpgrade
	case l.AwaitsUpgrade(name):
		return engine.UpgradeTurn
	case md != nil && annotations.HasPaused(md):
		return engine.UserPause
	}
	return ""
}

// IsUpgrading reports whether Cluster API counts a MachineDeployment as upgrading.
func (l Live) IsUpgrading(md *clusterv1.MachineDeployment) bool {
	return slices.ContainsFunc(l.Machines[EntryOf(md)], func(m *clusterv1.Machine) bool { return m.Spec.Version != md.Spec.Template.Spec.Version })
}

// HasInterimVersion reports whether an entry's MachineDeployment has been given a version on the way to the topology's. One that has
// no Machine of an earlier version shows that only by sharing its version with one that has.
func (l Live) HasInterimVersion(name string) bool {
	if !l.AwaitsUpgrade(name) {
		return false
	}
	for _, md := range l.Deployments {
		if md.Spec.Template.Spec.Version == l.Deployments[name].Spec.Template.Spec.Version && l.IsUpgrading(md) {
			return true
		}
	}
	return false
}

// Unmarked names an entry's Machines that are neither marked with delete-machine nor being deleted.
func (l Live) Unmarked(name string) (names []string) {
	for _, m := range l.Machines[name] {
		if m.DeletionTimestamp.IsZero() && !IsMarked(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

func isIn(m *clusterv1.Machine, set string) bool {
	return format.MustEqualValue(set, m.Labels[clusterv1.MachineSetNameLabel])
}

// FirstUnavailable returns an entry's oldest Machine that is not available and is not being deleted, or nil.
func (l Live) FirstUnavailable(name string) *clusterv1.Machine {
	for _, m := range l.Machines[name] {
		if !IsAvailable(m) && m.DeletionTimestamp.IsZero() {
			return m
		}
	}
	return nil
}

// Entry reads a stored entry for the pool engine, with what is live of it. It leaves out the replicas that the gate engine has added.
func (l Live) Entry(e entries.Entry) pool.EntryState {
	state := entries.StateOf(e)
	state.Live = l.of(e.Name)
	if entries.IsResized(e) && !state.Autoscaled {
		state.Live.Replicas = min(state.Live.Replicas, state.Bounds.Max)
	}
	// The MachineDeployment still has a replacement's extra replica when the entry has given it back.
	if r := entries.ReplacementOf(e); r.UnderWay() {
		state.Live.Replicas = min(state.Live.Replicas, max(r.Size, state.Bounds.Min))
		if r.BothHaveNodes(l.Deployment(e.Name)) {
			state.Live.AboutToGo = max(1, state.Live.AboutToGo)
		}
	}
	return state
}

// DeploymentOf returns an entry's MachineDeployment. It returns nil if there is none, or if that is being deleted.
func (l Live) DeploymentOf(name string) *clusterv1.MachineDeployment { return l.Deployments[name] }

// MachinesOf returns an entry's Machines, oldest first.
func (l Live) MachinesOf(name string) []*clusterv1.Machine { return l.Machines[name] }
