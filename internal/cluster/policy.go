package cluster

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/pkg/api"
)

// HasUsersOnDelete reports whether the user has chosen to replace an entry's Machines by hand.
func (t *State) HasUsersOnDelete(e entries.Entry) bool {
	return !entries.HasOurOnDelete(e) && entries.Strategy(e, t.WorkerClass(e.Class)).Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

// IsManual reports whether the Machines of a pool's entry go only by name.
func (t *State) IsManual(e entries.Entry) bool {
	p := t.Layout.Pool(entries.Pool(e))
	return entries.IsManual(e) || p != nil && t.IsManualPool(p)
}

// IsManualPool reports whether a pool's Machines go only by name.
func (t *State) IsManualPool(p *api.WorkerPool) bool {
	return t.Layout.IsManual(p, entries.Strategy(p.MachineDeployment, t.WorkerClass(p.Class)).Type == clusterv1.OnDeleteMachineDeploymentStrategyType)
}

// TakesTurns reports whether an entry's Machines are replaced in its domain's turn. Otherwise Cluster API or the user says when.
func (t *State) TakesTurns(e entries.Entry) bool {
	p := t.Layout.Pool(entries.Pool(e))
	return p != nil && t.Layout.TakesTurns(p) && !t.IsManual(e) && (!t.HasUsersOnDelete(e) || entries.IsLeaving(e))
}

// HasGate reports whether faultline keeps Cluster API from replacing an entry's Machines at once. Rolling one that is leaving would be in vain.
func (t *State) HasGate(e entries.Entry) bool {
	return entries.Pool(e) != "" && (t.TakesTurns(e) || t.IsManual(e) || t.HasUsersOnDelete(e) || entries.IsLeaving(e) || t.IsHeld(e))
}

// IsHeld reports whether an entry's domain is held. A Cluster that has none of faultline's variables passes no webhook, and keeps its rollouts.
func (t *State) IsHeld(e entries.Entry) bool {
	return len(t.Held) > 0 && t.Layout.Active() && slices.Contains(t.Held, t.Domain(e))
}
