package entries

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Live holds what exists of a Cluster's entries, by their names.
type Live struct {
	// Deployments leaves out those that are being deleted.
	Deployments map[string]*clusterv1.MachineDeployment
	// Machines are oldest first.
	Machines map[string][]*clusterv1.Machine
	// Gating says that the pools roll one domain at a time, so that an open gate may close at any moment.
	Gating   bool
	Patience Patience

	version  string
	deferred sets.Set[string]
}

// Index sorts a Cluster's live objects by entry.
func Index(cluster *clusterv1.Cluster, live inventory.Inventory) Live {
	return Live{Deployments: live.ByEntry(), Machines: live.Workers(), version: cluster.Spec.Topology.Version, deferred: Deferred(Of(cluster))}
}

// OurDeferral is the value of Cluster API's defer-upgrade annotation where faultline has set it.
const OurDeferral = "faultline"

// Deferred names the entries whose upgrade the user has deferred, or holds by an entry before them.
func Deferred(list []Entry) sets.Set[string] {
	deferred, held := sets.New[string](), false
	for _, e := range list {
		by, defers := e.Metadata.Annotations[clusterv1.ClusterTopologyDeferUpgradeAnnotation]
		_, holds := e.Metadata.Annotations[clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation]
		if held = held || holds; held || defers && by != OurDeferral {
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
		if m.DeletionTimestamp.IsZero() && conditions.IsFalse(m, clusterv1.MachineUpToDateCondition) {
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
	live := pool.Live{Exists: true, Replicas: plausible.Clamp(ptr.Deref(md.Spec.Replicas, 0))}
	for _, m := range l.Machines[name] {
		if !m.DeletionTimestamp.IsZero() {
			live.Deleting++
			continue
		}
		live.Machines++
		if inventory.IsAvailable(m) {
			live.Available++
		} else if !m.Status.NodeRef.IsDefined() {
			live.Starting++
		}
	}
	live.Gated = metav1.HasAnnotation(md.ObjectMeta, GateAnnotation) || IsFrozen(md)
	// One that awaits an upgrade may get its new version and its new size together.
	live.OldFirst = (IsOnDelete(md) || ptr.Deref(md.Spec.Paused, false)) && l.Outdated(name) > 0 || live.Gated && l.AwaitsUpgrade(name)
	if limit := md.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable; limit != nil && !live.OldFirst && l.Outdated(name) > 0 {
		n, _ := intstr.GetScaledValueFromIntOrPercent(limit, int(live.Replicas), false) // Cluster API refuses one that cannot be read
		live.Replacing = int32(min(n, pool.Largest))
	}
	live.OldFirst = live.OldFirst || l.Gating && md.Labels[api.PoolLabel] != "" && l.Outdated(name) > 0
	switch {
	case l.AwaitsUpgrade(name) && l.deferred.Has(name):
		live.Held = pool.DeferredUpgrade
	case l.AwaitsUpgrade(name):
		live.Held = pool.UpgradeTurn
	case annotations.HasPaused(md):
		live.Held = pool.Unpause
	}
	return live
}
