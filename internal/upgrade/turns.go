// Package upgrade keeps Cluster API's turn-taking in a Kubernetes upgrade from hanging. Cluster API upgrades
// as many MachineDeployments at a time as the Cluster's upgrade-concurrency says, and one that waits for
// its turn makes no Machine.
package upgrade

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// Turns is what faultline changes of that turn-taking. The zero value changes nothing.
type Turns struct {
	// Extra is added to the user's upgrade-concurrency.
	Extra int
	// Deferred names the entries without a gate, which are kept from taking the extra turns.
	Deferred []string
}

// Situation is a Cluster that may be in an upgrade.
type Situation struct {
	Topology *topology.Topology
	All      inventory.Inventory
	Live     entries.Live
	// Own is the user's upgrade-concurrency.
	Own int
	// MoveWaits says that a move waits for a turn.
	MoveWaits bool
	Now       time.Time
}

// Share gives an extra turn to each MachineDeployment that the others must not wait for. Those that have a gate
// all get one, so they get the version together and leave the order to the gates.
func Share(s Situation) Turns {
	list := s.Topology.Entries()
	if !slices.ContainsFunc(list, func(e entries.Entry) bool { return s.Live.AwaitsUpgrade(e.Name) }) {
		return Turns{}
	}
	declared, deferred := entries.ByName(list), entries.Deferred(list)
	var (
		turns Turns
		gated bool
	)
	free := s.Own
	for i := range s.All.Deployments {
		md := &s.All.Deployments[i]
		name := inventory.EntryOf(md)
		e, holds := declared[name], name != "" && s.Live.HoldsTurn(md)
		switch {
		case s.Topology.HasGate(e) && (holds || s.Live.AwaitsUpgrade(name)):
			turns.Extra, gated = turns.Extra+1, true
		case holds && s.stalled(md, e):
			turns.Extra++
		case holds:
			free--
		}
	}
	for _, e := range list {
		if !gated || s.Topology.HasGate(e) || !s.Live.AwaitsUpgrade(e.Name) || deferred.Has(e.Name) || s.Live.HoldsTurn(s.Live.Deployments[e.Name]) {
			continue
		}
		if free--; free < 0 {
			turns.Deferred = append(turns.Deferred, e.Name)
		}
	}
	return turns
}

// stalled reports whether a MachineDeployment that holds a turn is not worth waiting for. e is zero if its entry has gone.
func (s Situation) stalled(md *clusterv1.MachineDeployment, e entries.Entry) bool {
	evacuated := s.Topology.Layout.IsEvacuated(s.Topology.Domain(e))
	if e.Name == "" || entries.IsLeaving(e) || !md.DeletionTimestamp.IsZero() || evacuated && entries.Pool(e) != "" || s.Topology.IsHeld(e) {
		return true
	}
	machines := s.Live.Machines[e.Name]
	return (s.MoveWaits || evacuated) && (inventory.Available(machines) == 0 || slices.ContainsFunc(machines, func(m *clusterv1.Machine) bool { return entries.Overdue(s.Live.Patience, m, s.Now) }))
}
