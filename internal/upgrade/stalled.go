package upgrade

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Stalled counts the MachineDeployments that hold a turn and are not worth waiting for, while another waits
// for one: those that are leaving or in an evacuated domain, and if a move waits, those that have
// nothing available or an overdue Machine.
func Stalled(t *topology.Topology, all inventory.Inventory, live entries.Live, moveWaits bool, now time.Time) (n int) {
	if !slices.ContainsFunc(t.Entries(), func(e entries.Entry) bool { return live.AwaitsUpgrade(e.Name) }) {
		return 0
	}
	declared := entries.ByName(t.Entries())
	for i := range all.Deployments {
		md := &all.Deployments[i]
		name := inventory.EntryOf(md)
		if name == "" || !HoldsTurn(md, live.Machines[name]) {
			continue
		}
		e, stays := declared[name]
		going := !stays || entries.IsLeaving(e) || !md.DeletionTimestamp.IsZero()
		stuck := inventory.Available(live.Machines[name]) == 0 || slices.ContainsFunc(live.Machines[name], func(m *clusterv1.Machine) bool { return entries.Overdue(m, now) })
		if going || t.Layout.IsEvacuated(t.Domain(e)) || moveWaits && stuck {
			n++
		}
	}
	return n
}

// HoldsTurn reports whether Cluster API counts a MachineDeployment as upgrading.
func HoldsTurn(md *clusterv1.MachineDeployment, machines []*clusterv1.Machine) bool {
	return slices.ContainsFunc(machines, func(m *clusterv1.Machine) bool { return m.Spec.Version != md.Spec.Template.Spec.Version })
}
