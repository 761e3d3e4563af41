package entries

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Live holds what exists of a Cluster's entries, by their names.
type Live struct {
	// Deployments leaves out those that are being deleted.
	Deployments map[string]*clusterv1.MachineDeployment
	// Machines are oldest first.
	Machines map[string][]*clusterv1.Machine
	// Patience, Now and Twins are for whoever reads a Deployment to fill in. Twins holds the MachineSet that a revert has left behind.
	Patience engine.StuckAfter
	Now      time.Time
	Twins    map[string]*clusterv1.MachineSet
	// Connected is since when Cluster API has been able to find the Nodes. It is nil while it is not.
	Connected *time.Time

	sets     map[string][]*clusterv1.MachineSet
	version  string
	deferred sets.Set[string]
}

// Index sorts a Cluster's live objects by entry.
func Index(cluster *clusterv1.Cluster, live inventory.Inventory) Live {
	return Live{
		Deployments: live.ByEntry(), Machines: live.Workers(), Connected: Connected(cluster),
		sets: live.SetsByDeployment(), version: cluster.Spec.Topology.Version, deferred: Deferred(Of(cluster)),
	}
}

// Sets returns an entry's MachineSets, oldest first.
func (l Live) Sets(name string) []*clusterv1.MachineSet {
	if md := l.Deployments[name]; md != nil {
		return l.sets[format.MustFormatValue(md.Name)]
	}
	return nil
}

// Deferred names the entries whose upgrade the user has deferred, or holds by an entry before them.
func Deferred(list []Entry) sets.Set[string] {
	deferred, held := sets.New[string](), false
	for _, e := range list {
		by, defers := e.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
		_, holds := e.Metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
		if held = held || holds; held || defers && by != marks.Ours {
			deferred.Insert(e.Name)
		}
	}
	return deferred
}

// Count returns the number of an entry's Machines that are not on their way out.
func (l Live) Count(name string) int32 { return l.of(name).Machines }

// Outdated returns the number of an entry's Machines that are not being deleted and are not up to date.
func (l Live) Outdated(name string) (n int32) {
	for _, m := range l.Machines[name] {
		if m.DeletionTimestamp.IsZero() && inventory.IsOutdated(m) {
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
	live := pool.Live{Exists: true, Replicas: plausible.Clamp(ptr.Deref(md.Spec.Replicas, 0)), Blocked: l.Held(name)}
	for _, m := range l.Machines[name] {
		state := l.StateOf(m)
		if state == engine.Deleting {
			live.Deleting++
			continue
		}
		live.Machines++
		if inventory.IsMarked(m) {
			live.Marked++
		}
		switch state {
		case engine.Available:
			live.Available++
		case engine.Starting:
			live.Starting++
		}
	}
	for _, set := range l.Sets(name) {
		extra := -ptr.Deref(set.Spec.Replicas, 0)
		for _, m := range l.Machines[name] {
			if m.DeletionTimestamp.IsZero() && isIn(m, set.Name) {
				extra++
			}
		}
		live.AboutToGo += max(0, extra)
	}
	if m := l.FirstUnavailable(name); m != nil && m.Status.NodeRef.IsDefined() {
		live.FailedAt = inventory.UnavailableSince(m)
	}
	rolls := !IsOnDelete(md) && !ptr.Deref(md.Spec.Paused, false) && l.Outdated(name) > 0
	if rolls {
		live.RolloutUnavailable = MaxUnavailable(md.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable, live.Replicas)
	}
	return live
}

// Held says why an entry's MachineDeployment makes no Machine, if it does not.
func (l Live) Held(name string) engine.Awaited {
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

// HoldsTurn reports whether Cluster API counts a MachineDeployment as upgrading.
func (l Live) HoldsTurn(md *clusterv1.MachineDeployment) bool {
	return slices.ContainsFunc(l.Machines[inventory.EntryOf(md)], func(m *clusterv1.Machine) bool { return m.Spec.Version != md.Spec.Template.Spec.Version })
}

// Midway reports whether an entry's MachineDeployment has been given a version on the way to the topology's. One that has
// no Machine of an earlier version shows that only by sharing its version with one that has.
func (l Live) Midway(name string) bool {
	if !l.AwaitsUpgrade(name) {
		return false
	}
	for _, md := range l.Deployments {
		if md.Spec.Template.Spec.Version == l.Deployments[name].Spec.Template.Spec.Version && l.HoldsTurn(md) {
			return true
		}
	}
	return false
}

// Unmarked names an entry's Machines that are neither marked with delete-machine nor being deleted.
func (l Live) Unmarked(name string) (names []string) {
	for _, m := range l.Machines[name] {
		if m.DeletionTimestamp.IsZero() && !inventory.IsMarked(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

// MaxUnavailable returns how many of this many Machines a rolling update may have unavailable.
func MaxUnavailable(limit *intstr.IntOrString, replicas int32) int32 {
	return scaled(limit, replicas, false, 0)
}

func isIn(m *clusterv1.Machine, set string) bool {
	return format.MustEqualValue(set, m.Labels[clusterv1.MachineSetNameLabel])
}

// scaled returns a number or a percentage of the replicas. Cluster API refuses one that cannot be read.
func scaled(limit *intstr.IntOrString, replicas int32, roundUp bool, unset int32) int32 {
	if limit == nil {
		return unset
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, int(replicas), roundUp)
	return int32(min(n, engine.MaxMachines))
}

// FirstUnavailable returns an entry's oldest Machine that is not available and is not being deleted, or nil.
func (l Live) FirstUnavailable(name string) *clusterv1.Machine {
	for _, m := range l.Machines[name] {
		if !inventory.IsAvailable(m) && m.DeletionTimestamp.IsZero() {
			return m
		}
	}
	return nil
}
