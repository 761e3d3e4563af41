package prepare

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
)

// upgradeSituation is a Cluster that may be in an upgrade.
type upgradeSituation struct {
	Topology *cluster.State
	All      cluster.Inventory
	Live     cluster.Live
	// Own is the user's upgrade-concurrency.
	Own int
	// MoveWaits says that a move waits for a turn.
	MoveWaits bool
	Now       time.Time
}

// shareTurns gives an extra turn to each MachineDeployment that the others must not wait for. Those that have a gate
// all get one, so they get the version together and leave the order to the gates.
func shareTurns(s upgradeSituation) cluster.UpgradeTurns {
	list := s.Topology.Entries()
	if !slices.ContainsFunc(list, func(e entries.Entry) bool { return s.Live.AwaitsUpgrade(e.Name) }) {
		return cluster.UpgradeTurns{}
	}
	declared, deferred := entries.ByName(list), entries.Deferred(list)
	var (
		turns cluster.UpgradeTurns
		gated bool
	)
	free := s.Own
	for i := range s.All.Deployments {
		md := &s.All.Deployments[i]
		name := cluster.EntryOf(md)
		e, holds := declared[name], name != "" && s.Live.IsUpgrading(md)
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
		if !gated || s.Topology.HasGate(e) || !s.Live.AwaitsUpgrade(e.Name) || deferred.Has(e.Name) || s.Live.IsUpgrading(s.Live.DeploymentOf(e.Name)) {
			continue
		}
		if free--; free < 0 {
			turns.Deferred = append(turns.Deferred, e.Name)
		}
	}
	return turns
}

// stalled reports whether a MachineDeployment that holds a turn is not worth waiting for. e is zero if its entry has gone.
func (s upgradeSituation) stalled(md *clusterv1.MachineDeployment, e entries.Entry) bool {
	evacuated := s.Topology.Layout.IsEvacuated(s.Topology.Domain(e))
	if e.Name == "" || entries.IsLeaving(e) || !md.DeletionTimestamp.IsZero() || evacuated && entries.Pool(e) != "" || s.Topology.IsHeld(e) {
		return true
	}
	machines := s.Live.MachinesOf(e.Name)
	return (s.MoveWaits || evacuated) && (cluster.CountAvailable(machines) == 0 || slices.ContainsFunc(machines, func(m *clusterv1.Machine) bool { return cluster.Overdue(s.Live.StuckAfter, m, s.Now) }))
}
