package cluster

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/workload"
)

// Live is what exists of a Cluster at one moment, indexed by entry. The zero value has nothing.
type Live struct {
	Inventory
	Now        time.Time
	StuckAfter engine.StuckAfter
	// Connected is since when Cluster API has been able to find the Nodes. It is nil while it is not.
	Connected *time.Time
	// Health is what the Machines say of each domain.
	Health health.Domains
	// Reverts and Workloads must be set before the first call of Deployment.
	Reverts   Reverts
	Workloads workload.Report

	deployments map[string]*clusterv1.MachineDeployment
	machines    map[string][]*clusterv1.Machine
	// sets are by the name of their MachineDeployment.
	sets map[string][]*clusterv1.MachineSet
	// forEngine holds what Deployment has returned.
	forEngine map[string]*engine.Deployment
	// version is the topology's, and deferred names the entries whose upgrade the user holds back.
	version     string
	deferred    sets.Set[string]
	ownVersions func() sets.Set[string]
}

// Reverts is what a comparison of the entries' templates has found.
type Reverts struct {
	// Sets holds, by entry, the outdated MachineSet whose templates have the same content as the present ones.
	Sets map[string]*clusterv1.MachineSet
	// Unreadable names the entries whose templates could not be read this time.
	Unreadable sets.Set[string]
}

// NewLive indexes a Cluster's objects.
func NewLive(object *clusterv1.Cluster, all Inventory, now time.Time, stuckAfter engine.StuckAfter) *Live {
	l := &Live{
		Inventory: all, Now: now, StuckAfter: stuckAfter, Connected: Connected(object),
		deployments: all.DeploymentsByEntry(), machines: all.MachinesByEntry(), sets: all.setsByDeployment(), forEngine: map[string]*engine.Deployment{},
		ownVersions: sync.OnceValue(func() sets.Set[string] { return entriesWithOwnVersion(object) }),
		version:     object.Spec.Topology.Version, deferred: entries.Deferred(entries.Of(object)),
	}
	l.Health = health.Judge(l.ForHealth(), now)
	return l
}

// DeploymentOf returns an entry's MachineDeployment. It returns nil if there is none, or if that is being deleted.
func (l *Live) DeploymentOf(entry string) *clusterv1.MachineDeployment { return l.deployments[entry] }

// SetsOf returns an entry's MachineSets, oldest first.
func (l *Live) SetsOf(entry string) []*clusterv1.MachineSet {
	if md := l.deployments[entry]; md != nil {
		return l.sets[format.MustFormatValue(md.Name)]
	}
	return nil
}

// MachinesOf returns an entry's Machines, oldest first.
func (l *Live) MachinesOf(entry string) []*clusterv1.Machine { return l.machines[entry] }

// EntriesWithMachines names the entries that have Machines, whether or not the Cluster still has those entries.
func (l *Live) EntriesWithMachines() []string { return slices.Sorted(maps.Keys(l.machines)) }

// active names those of an entry's Machines that are not being deleted, and match.
func (l *Live) active(entry string, match func(*clusterv1.Machine) bool) (names []string) {
	for _, m := range l.machines[entry] {
		if m.DeletionTimestamp.IsZero() && match(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

// CountOf returns the number of an entry's Machines that are not being deleted. It is 0 once the MachineDeployment is.
func (l *Live) CountOf(entry string) int32 { return l.Deployment(entry).Count(engine.Machine.Active) }

// CountOutdated returns the number of an entry's Machines that are not being deleted and are not up to date.
func (l *Live) CountOutdated(entry string) int32 { return int32(len(l.active(entry, IsOutdated))) }

// Unmarked names an entry's Machines that are neither marked with delete-machine nor being deleted.
func (l *Live) Unmarked(entry string) []string {
	return l.active(entry, func(m *clusterv1.Machine) bool { return !IsMarked(m) })
}

// FirstUnavailable returns an entry's oldest Machine that is not available and is not being deleted, or nil.
func (l *Live) FirstUnavailable(entry string) *clusterv1.Machine {
	if i := slices.IndexFunc(l.machines[entry], isUnavailable); i >= 0 {
		return l.machines[entry][i]
	}
	return nil
}

// IsOverdue reports whether a Machine should have become available long ago.
func (l *Live) IsOverdue(m *clusterv1.Machine) bool {
	return isUnavailable(m) && l.StuckAfter.Exceeded(m.CreationTimestamp.Time, l.Now)
}

// Blocked says why an entry's MachineDeployment creates no Machine. It returns "" if nothing keeps it from that.
func (l *Live) Blocked(entry string) engine.Awaited {
	switch md := l.deployments[entry]; {
	case l.AwaitsUpgrade(entry) && l.deferred.Has(entry):
		return engine.DeferredUpgrade
	case l.AwaitsUpgrade(entry):
		return engine.UpgradeSlot
	case md != nil && annotations.HasPaused(md):
		return engine.UserPause
	}
	return ""
}

// AwaitsUpgrade reports whether Cluster API withholds the topology's version from an entry's
// MachineDeployment. Meanwhile it writes nothing to that, and no Machine is created there.
func (l *Live) AwaitsUpgrade(entry string) bool {
	md := l.deployments[entry]
	return md != nil && md.Spec.Template.Spec.Version != "" && md.Spec.Template.Spec.Version != l.version && !l.ownVersions().Has(entry)
}

// IsUpgrading reports whether Cluster API counts a MachineDeployment against the Cluster's upgrade-concurrency.
func (l *Live) IsUpgrading(md *clusterv1.MachineDeployment) bool {
	return slices.ContainsFunc(l.machines[EntryOf(md)], func(m *clusterv1.Machine) bool { return m.Spec.Version != md.Spec.Template.Spec.Version })
}

// HasInterimVersion reports whether a chained upgrade has given an entry's MachineDeployment a version on the way to the topology's.
// One that has no Machine of an earlier version shows that only by sharing its version with one that has.
func (l *Live) HasInterimVersion(entry string) bool {
	if !l.AwaitsUpgrade(entry) {
		return false
	}
	version := l.deployments[entry].Spec.Template.Spec.Version
	for _, md := range l.deployments {
		if md.Spec.Template.Spec.Version == version && l.IsUpgrading(md) {
			return true
		}
	}
	return false
}
