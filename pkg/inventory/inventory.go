// Package inventory holds what Cluster API has made of a Cluster, for the rules that depend on it.
package inventory

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// Inventory is one Cluster's live objects. The zero value is that of a Cluster that has none yet.
type Inventory struct {
	Machines    []clusterv1.Machine
	Deployments []clusterv1.MachineDeployment
	Sets        []clusterv1.MachineSet
}

// EntryOf returns the name of the topology's entry that a Machine or MachineDeployment comes from, or "".
func EntryOf(o metav1.Object) string {
	return o.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
}

// ByEntry indexes the MachineDeployments that are not being deleted by the name of their entry.
func (inv Inventory) ByEntry() map[string]*clusterv1.MachineDeployment {
	deployments := make(map[string]*clusterv1.MachineDeployment, len(inv.Deployments))
	for i := range inv.Deployments {
		if md := &inv.Deployments[i]; EntryOf(md) != "" && md.DeletionTimestamp.IsZero() {
			deployments[EntryOf(md)] = md
		}
	}
	return deployments
}

// SetsByDeployment indexes the MachineSets that are not being deleted by the name of their MachineDeployment, oldest first.
func (inv Inventory) SetsByDeployment() map[string][]*clusterv1.MachineSet {
	sets := make(map[string][]*clusterv1.MachineSet, len(inv.Deployments))
	for i := range inv.Sets {
		if set := &inv.Sets[i]; set.DeletionTimestamp.IsZero() {
			owner := set.Labels[clusterv1.MachineDeploymentNameLabel]
			sets[owner] = append(sets[owner], set)
		}
	}
	for _, list := range sets {
		slices.SortFunc(list, byAge)
	}
	return sets
}

// Count returns the number of Machines that match.
func (inv Inventory) Count(match func(*clusterv1.Machine) bool) (n int) {
	for i := range inv.Machines {
		if match(&inv.Machines[i]) {
			n++
		}
	}
	return n
}

// In returns the number of Machines in a domain, those that are being deleted among them.
func (inv Inventory) In(domain string) int {
	return inv.Count(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain })
}

// ControlPlane returns the control plane's Machines, oldest first.
func (inv Inventory) ControlPlane() []*clusterv1.Machine {
	var members []*clusterv1.Machine
	for i := range inv.Machines {
		if IsControlPlane(&inv.Machines[i]) {
			members = append(members, &inv.Machines[i])
		}
	}
	slices.SortFunc(members, byAge)
	return members
}

// Workers indexes the Machines of the topology's entries by the entry's name, oldest first.
func (inv Inventory) Workers() map[string][]*clusterv1.Machine {
	workers := map[string][]*clusterv1.Machine{}
	for i := range inv.Machines {
		if name := EntryOf(&inv.Machines[i]); name != "" {
			workers[name] = append(workers[name], &inv.Machines[i])
		}
	}
	for _, machines := range workers {
		slices.SortFunc(machines, byAge)
	}
	return workers
}

func byAge[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}

// IsControlPlane reports whether a Machine is the control plane's.
func IsControlPlane(m *clusterv1.Machine) bool { return util.IsControlPlaneMachine(m) }

// IsAvailable reports whether a Machine is available and is not being deleted.
func IsAvailable(m *clusterv1.Machine) bool {
	return m.DeletionTimestamp.IsZero() && conditions.IsTrue(m, clusterv1.MachineAvailableCondition)
}

// Available counts the Machines that are available.
func Available(machines []*clusterv1.Machine) (n int32) {
	for _, m := range machines {
		if IsAvailable(m) {
			n++
		}
	}
	return n
}

// IsOutdated reports whether a rollout is to replace a Machine. Its UpToDate condition is also false during an in-place
// update, and for good where the kubelet reports a version such as v1.34.0-eks-1.
func IsOutdated(m *clusterv1.Machine) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineUpToDateCondition)
	return c != nil && c.Status == metav1.ConditionFalse && c.Reason == clusterv1.MachineNotUpToDateReason
}

// IsMarked reports whether a Machine has the annotation delete-machine, whoever has set it.
func IsMarked(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
}

// UnavailableSince returns when a Machine that is not available became so.
func UnavailableSince(m *clusterv1.Machine) time.Time {
	if c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineAvailableCondition); c != nil && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.Time
	}
	return m.CreationTimestamp.Time
}
