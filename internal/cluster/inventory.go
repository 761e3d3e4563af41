package cluster

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Inventory is one Cluster's live objects. The zero value is that of a Cluster that has none yet.
type Inventory struct {
	Machines    []clusterv1.Machine
	Deployments []clusterv1.MachineDeployment
	Sets        []clusterv1.MachineSet
}

// DeploymentsByEntry indexes the MachineDeployments that are not being deleted by the name of their entry.
func (inv Inventory) DeploymentsByEntry() map[string]*clusterv1.MachineDeployment {
	deployments := make(map[string]*clusterv1.MachineDeployment, len(inv.Deployments))
	for i := range inv.Deployments {
		if md := &inv.Deployments[i]; EntryOf(md) != "" && md.DeletionTimestamp.IsZero() {
			deployments[EntryOf(md)] = md
		}
	}
	return deployments
}

// setsByDeployment indexes the MachineSets that are not being deleted by the name of their MachineDeployment, oldest first.
func (inv Inventory) setsByDeployment() map[string][]*clusterv1.MachineSet {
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

// CountWhere returns the number of Machines that match.
func (inv Inventory) CountWhere(match func(*clusterv1.Machine) bool) (n int) {
	for i := range inv.Machines {
		if match(&inv.Machines[i]) {
			n++
		}
	}
	return n
}

// CountIn returns the number of Machines in a domain, those that are being deleted among them.
func (inv Inventory) CountIn(domain string) int {
	return inv.CountWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain })
}

// NodesWhere names the Nodes of the Machines that match, sorted.
func (inv Inventory) NodesWhere(match func(*clusterv1.Machine) bool) (nodes []string) {
	for i := range inv.Machines {
		if m := &inv.Machines[i]; m.Status.NodeRef.IsDefined() && match(m) {
			nodes = append(nodes, m.Status.NodeRef.Name)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// Members returns the control plane's Machines, oldest first.
func (inv Inventory) Members() []*clusterv1.Machine {
	var members []*clusterv1.Machine
	for i := range inv.Machines {
		if IsControlPlane(&inv.Machines[i]) {
			members = append(members, &inv.Machines[i])
		}
	}
	slices.SortFunc(members, byAge)
	return members
}

// MachinesByEntry indexes the Machines of the topology's entries by the entry's name, oldest first.
func (inv Inventory) MachinesByEntry() map[string][]*clusterv1.Machine {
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
