package survey

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// WaitingSince returns the start of a placed Cluster's oldest wait. It is zero if there is none.
func (s Survey) WaitingSince() time.Time {
	var starts []time.Time
	waits := slices.Clone(ptr.Deref(s.Review.Verdict.Rollout, rollout.Result{}).Waits)
	for _, p := range s.Review.Verdict.Pools {
		waits = append(waits, p.Step.Waits...)
	}
	for _, d := range s.Review.Verdict.Entries {
		waits = append(waits, d.Waits...)
	}
	for _, w := range waits {
		starts = append(starts, w.Since)
	}
	terms := evacuation.TermsOf(s.Review.Cluster)
	for _, domain := range terms.Due(s.Now) {
		starts = append(starts, terms[domain].Until)
	}
	// Only a replacement records when it began. Whatever else the control plane waits for has unsettled the Cluster.
	if starts = append(starts, s.Rebalance.Marks.Replacement.Since.Time); s.Rebalance.Wait != "" && conditions.IsFalse(s.Review.Cluster, status.Settled) {
		starts = append(starts, conditions.GetLastTransitionTime(s.Review.Cluster, status.Settled).Time)
	}
	if starts = slices.DeleteFunc(starts, time.Time.IsZero); len(starts) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(starts, time.Time.Compare)
}

// NextDue returns when the time of one of a placed Cluster's evacuations is next over. It is zero if none has a time to come.
func (s Survey) NextDue() (next time.Time) {
	for _, term := range evacuation.TermsOf(s.Review.Cluster) {
		if term.Until.After(s.Now) && (next.IsZero() || term.Until.Before(next)) {
			next = term.Until
		}
	}
	return next
}

// Unfinished says what is left to do until all that faultline moves has left these domains, and the pools are whole.
// With no domains, as after an undo, the pools' extra Machines must have gone too.
// Machines that are kept, or that faultline cannot move, are not waited for.
func (s Survey) Unfinished(domains []string) (lines []string) {
	t := s.Review.Topology
	live, declared := cluster.NewLive(t.Cluster, s.Review.Live), entries.ByName(t.Entries())
	moves, terms := s.ControlPlane.Lever() == controlplane.Rollout, evacuation.TermsOf(t.Cluster)
	for _, domain := range domains {
		n := s.Review.Live.CountWhere(func(m *clusterv1.Machine) bool {
			e, stays := declared[cluster.EntryOf(m)]
			leaves := !stays || live.Entry(e).Phase == pool.Leaving && !terms.KeepsWorkers(domain)
			return m.Spec.FailureDomain == domain && (moves && cluster.IsControlPlane(m) || m.Labels[api.PoolLabel] != "" && leaves)
		})
		if n > 0 {
			lines = append(lines, fmt.Sprintf("%s still has %s", domain, words.Count(n, "Machine")))
		}
	}
	for _, e := range t.Entries() {
		slot := live.Entry(e)
		switch needed, extra := slot.Asked()-slot.Spill.Spilled, slot.Live.Machines+slot.Live.Deleting-slot.Asked(); {
		case entries.Pool(e) == "" || slot.HasNoShare() || t.Layout.IsEvacuated(slot.Domain):
		case slot.Live.Available < needed:
			lines = append(lines, fmt.Sprintf("the pool %s has %d of %d available in %s", entries.Pool(e), slot.Live.Available, needed, slot.Domain))
		case len(domains) == 0 && extra > 0 && live.CountOutdated(e.Name) == 0: // a rollout's surge is not the evacuation's
			lines = append(lines, fmt.Sprintf("the pool %s still has %s in %s", entries.Pool(e), words.Count(extra, "extra Machine"), slot.Domain))
		}
	}
	if len(lines) == 0 && !s.Pending && cluster.IsSeen(t.Cluster) && !slices.ContainsFunc(t.Entries(), func(e entries.Entry) bool {
		return entries.IsMoving(e) && live.Entry(e).Phase != pool.Kept
	}) && (!moves || s.Rebalance.Wait == "") {
		return nil
	}
	for _, n := range s.Status().Notes {
		if n.Moving || n.Kind() == "Stuck" || n.Reason == "Refused" || n.Reason == "NotReconciled" {
			lines = append(lines, n.String())
		}
	}
	if len(lines) == 0 {
		return []string{"Cluster API is yet to see the edit"}
	}
	return lines
}

// Staying says which Machines remain in these evacuated domains against the terms, once nothing is Unfinished.
func (s Survey) Staying(domains []string) []string {
	lines, terms := s.stayingMembers(domains), evacuation.TermsOf(s.Review.Cluster)
	for _, domain := range domains {
		n := s.Review.Live.CountWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain && !cluster.IsControlPlane(m) })
		if n > 0 && terms[domain].GiveUpWorkers {
			lines = append(lines, fmt.Sprintf("%s still has %s, which faultline does not delete", domain, words.Count(n, "worker")))
		}
	}
	return lines
}

func (s Survey) stayingMembers(domains []string) (lines []string) {
	terms := evacuation.TermsOf(s.Review.Cluster)
	for _, domain := range domains {
		n := s.Review.Live.CountWhere(func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain && cluster.IsControlPlane(m) })
		if term, evacuated := terms[domain]; evacuated && n > 0 && !term.KeepControlPlane && s.ControlPlane.Lever() != controlplane.Rollout {
			lines = append(lines, fmt.Sprintf("%s still has %s, which faultline cannot move", domain, words.Count(n, "control-plane Machine")))
		}
	}
	return lines
}
