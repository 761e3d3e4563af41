package cluster

import (
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
)

// Entry reads a stored entry for the pool engine, with what is live of it. It leaves out the replicas that the gate engine has added.
func (l *Live) Entry(e entries.Entry) pool.EntryState {
	state := entries.StateOf(e)
	state.Live = l.counts(e.Name)
	if entries.IsResized(e) && !state.Autoscaled {
		state.Live.Replicas = min(state.Live.Replicas, state.Bounds.Max)
	}
	// The MachineDeployment still has a replacement's extra replica when the entry has given it back.
	if r := entries.ReplacementOf(e); r.UnderWay() {
		state.Live.Replicas = min(state.Live.Replicas, max(r.Size, state.Bounds.Min))
		if r.BothHaveNodes(l.Deployment(e.Name)) {
			state.Live.AboutToGo = max(1, state.Live.AboutToGo)
		}
	}
	return state
}

func (l *Live) counts(entry string) pool.Live {
	md := l.Deployment(entry)
	if md == nil {
		return pool.Live{}
	}
	live := pool.Live{
		Exists: true, Replicas: md.Replicas, Blocked: l.Blocked(entry),
		Machines:  md.Count(engine.Machine.Active),
		Available: md.Count(engine.In(engine.Available)),
		Starting:  md.Count(engine.In(engine.Starting)),
		Deleting:  md.Count(engine.In(engine.Deleting)),
	}
	live.Marked = live.Machines - md.Count(engine.Machine.ActiveUnmarked)
	for _, set := range md.Sets {
		has := md.Count(func(m engine.Machine) bool { return m.Active() && m.Set == set.Name })
		live.AboutToGo += max(0, has-set.Replicas)
	}
	if m := md.Find(func(m engine.Machine) bool { return m.Active() && m.State != engine.Available }); m != nil && m.State == engine.Unready {
		live.FailedAt = m.UnavailableAt
	}
	if md.MayDeleteFirst && !md.OnDelete && !md.Paused && l.CountOutdated(entry) > 0 {
		live.RolloutUnavailable = entries.MaxUnavailable(l.deployments[entry].Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable, md.Replicas)
	}
	return live
}
