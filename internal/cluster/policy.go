package cluster

import (
	"cmp"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/pkg/api"
)

// PoolOf returns the pool that generates an entry, or nil.
func (s *State) PoolOf(e entries.Entry) *api.WorkerPool { return s.Layout.Pool(entries.Pool(e)) }

// ResponsiblePool returns the pool that must make up for a stored entry's Machines before they may go. That is
// the entry's own pool if it is still declared, or else the one that replaces it. It returns nil if there is none.
func (s *State) ResponsiblePool(e entries.Entry) *api.WorkerPool {
	if p := s.PoolOf(e); p != nil {
		return p
	}
	names := []string{cmp.Or(entries.Pool(e), e.Name)}
	if entries.IsLeaving(e) {
		names = append(names, e.Name) // it may have been hand-written, and the user knows it by this name
	}
	for _, name := range names {
		if p := s.Layout.PoolThatReplaces(name); p != nil {
			return p
		}
	}
	return nil
}

// HasUsersOnDelete reports whether the user has given an entry the OnDelete strategy, to replace its Machines by hand.
func (s *State) HasUsersOnDelete(e entries.Entry) bool {
	return !entries.HasOurOnDelete(e) && entries.IsOnDelete(e, s.WorkerClass(e.Class))
}

// IsManual reports whether the Machines of a pool's entry go only when the user names them.
func (s *State) IsManual(e entries.Entry) bool {
	p := s.PoolOf(e)
	return entries.IsManual(e) || p != nil && s.IsManualPool(p)
}

// IsManualPool reports whether a pool's Machines go only when the user names them.
func (s *State) IsManualPool(p *api.WorkerPool) bool {
	return s.Layout.IsManual(p, entries.IsOnDelete(p.MachineDeployment, s.WorkerClass(p.Class)))
}

// TakesTurns reports whether an entry's Machines are replaced in its domain's turn. Otherwise Cluster API or the user says when.
func (s *State) TakesTurns(e entries.Entry) bool {
	p := s.PoolOf(e)
	if p == nil || !s.Layout.TakesTurns(p) || s.IsManual(e) {
		return false
	}
	return entries.IsLeaving(e) || !s.HasUsersOnDelete(e)
}

// HasGate reports whether faultline keeps Cluster API from replacing the outdated Machines of a pool's entry at once.
// An entry that is leaving always has a gate, since rolling it would be in vain.
func (s *State) HasGate(e entries.Entry) bool {
	if entries.Pool(e) == "" {
		return false
	}
	return s.TakesTurns(e) || s.IsManual(e) || s.HasUsersOnDelete(e) || entries.IsLeaving(e) || s.IsHeld(e)
}

// IsHeld reports whether an entry's domain is held. A Cluster that has none of faultline's variables passes no webhook, and keeps its rollouts.
func (s *State) IsHeld(e entries.Entry) bool {
	return len(s.Held) > 0 && s.Layout.Active() && slices.Contains(s.Held, s.Domain(e))
}

// AsksForWorkers reports whether any entry in a domain asks for a Machine.
func (s *State) AsksForWorkers(domain string) bool {
	return slices.ContainsFunc(s.Entries(), func(e entries.Entry) bool { return s.Domain(e) == domain && s.Live.Entry(e).Asked() > 0 })
}
