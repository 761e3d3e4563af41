package commands

import (
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// unfinished says what is left to do until all that faultline moves has left these domains, and the pools are whole.
// With no domains, as after an undo, the pools' extra Machines must have gone too.
// Machines that are kept, or that faultline cannot move, are not waited for.
func unfinished(s review.Survey, domains []string) []string {
	lines := append(stillLeaving(s, domains), poolsOffSize(s.State, len(domains) == 0)...)
	if len(lines) == 0 && hasStoppedMoving(s) {
		return nil
	}
	for _, n := range status.Of(s).Notes {
		if n.Moving || n.Kind() == status.KindStuck || n.Reason == status.PoolWaiting || n.Reason == status.Refused || n.Reason == status.NotReconciled {
			lines = append(lines, n.String())
		}
	}
	if len(lines) == 0 {
		return []string{"Cluster API is yet to see the edit"}
	}
	return lines
}

func stillLeaving(s review.Survey, domains []string) (lines []string) {
	declared := entries.ByName(s.State.Entries())
	isToGo := func(m *clusterv1.Machine) bool {
		if cluster.IsControlPlane(m) {
			return s.ControlPlane.IsMovable()
		}
		e, stays := declared[cluster.EntryOf(m)]
		isGivenUp := entries.StateOf(e).Phase == pool.Leaving && !s.State.Terms.KeepsWorkers(m.Spec.FailureDomain)
		return cluster.IsPooled(m) && (!stays || isGivenUp)
	}
	for _, domain := range domains {
		if n := countIn(s.State, domain, isToGo); n > 0 {
			lines = append(lines, fmt.Sprintf("%s still has %s", domain, words.Count(n, "Machine")))
		}
	}
	return lines
}

// poolsOffSize tells of the entries that lack available Machines, and with extrasToo of those that have more Machines than they ask for.
func poolsOffSize(s *cluster.State, extrasToo bool) (lines []string) {
	for _, e := range s.Entries() {
		state := s.Live.Entry(e)
		needed, extra := state.Asked()-state.Spill.Spilled, state.Live.Machines+state.Live.Deleting-state.Asked()
		switch {
		case entries.Pool(e) == "" || state.HasNoShare() || s.Layout.IsEvacuated(state.Domain):
		case state.Live.Available < needed:
			lines = append(lines, fmt.Sprintf("the pool %s has %d of %d available in %s", entries.Pool(e), state.Live.Available, needed, state.Domain))
		case extrasToo && extra > 0 && s.Live.CountOutdated(e.Name) == 0: // a rollout's surge is not the evacuation's
			lines = append(lines, fmt.Sprintf("the pool %s still has %s in %s", entries.Pool(e), words.Count(extra, "extra Machine"), state.Domain))
		}
	}
	return lines
}

func hasStoppedMoving(s review.Survey) bool {
	poolMoves := slices.ContainsFunc(s.State.Entries(), func(e entries.Entry) bool {
		awaitsItsTime := slices.ContainsFunc(s.Pools, func(p review.Pool) bool { return p.Name == entries.Pool(e) && p.AwaitsSchedule() })
		return entries.IsMoving(e) && entries.StateOf(e).Phase != pool.Kept && !awaitsItsTime
	})
	controlPlaneMoves := s.ControlPlane.IsMovable() && s.Rebalance.Wait.IsActive()
	return !s.Pending && cluster.IsSeen(s.Cluster) && !poolMoves && !controlPlaneMoves && !status.IsShifting(s)
}

// staying says which Machines remain in these evacuated domains against the terms, once nothing is unfinished.
func staying(s review.Survey, domains []string) []string {
	lines := stayingMembers(s, domains)
	for _, domain := range domains {
		n := countIn(s.State, domain, func(m *clusterv1.Machine) bool { return !cluster.IsControlPlane(m) })
		if n > 0 && s.State.Terms[domain].GiveUpWorkers {
			lines = append(lines, fmt.Sprintf("%s still has %s, which faultline does not delete", domain, words.Count(n, "worker")))
		}
	}
	return lines
}

func stayingMembers(s review.Survey, domains []string) (lines []string) {
	for _, domain := range domains {
		term, evacuated := s.State.Terms[domain]
		wereToLeave, n := evacuated && !term.KeepControlPlane, countIn(s.State, domain, cluster.IsControlPlane)
		if wereToLeave && n > 0 && !s.ControlPlane.IsMovable() {
			lines = append(lines, fmt.Sprintf("%s still has %s, which faultline cannot move", domain, words.Count(n, "control-plane Machine")))
		}
	}
	return lines
}

func countIn(s *cluster.State, domain string, match func(*clusterv1.Machine) bool) int {
	return s.Live.CountWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain && match(m) })
}
