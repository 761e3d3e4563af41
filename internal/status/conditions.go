package status

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// unsettled is a reason why a Cluster's PlacementSettled condition is false.
type unsettled string

const (
	isRefused     unsettled = "Refused"
	isSilent      unsettled = "DomainSilent"
	isStuck       unsettled = "Stuck"
	isMisplaced   unsettled = "Misplaced"
	isSpilled     unsettled = "Spilled"
	isRolling     unsettled = "Rolling"
	isMoving      unsettled = "Moving"
	isUnavailable unsettled = "Unavailable"
)

// gravestFirst decides which reason the condition gets.
var gravestFirst = []unsettled{isRefused, isSilent, isStuck, isMisplaced, isSpilled, isRolling, isMoving, isUnavailable}

// maxLines keeps a condition's message readable, and far inside its limit.
const maxLines = 10

// Conditions judges a Cluster by its survey, and by the table that Of has made of that. They lack their times and generations.
// A message has no count, since each change of it is a write. A Cluster that faultline leaves alone has no conditions.
func Conditions(s review.Survey, table Status) []metav1.Condition {
	if s.State != nil {
		subject := SubjectOf(s.Outcome)
		return []metav1.Condition{subject.settled(table, s.ControlPlaneIsBehind), subject.resilient(table)}
	}
	if len(table.Notes) == 0 {
		return nil
	}
	// Nothing is known of the Cluster but what is wrong with it.
	var lines []string
	for _, n := range table.Notes {
		lines = append(lines, n.String())
	}
	return []metav1.Condition{
		condition(api.SettledCondition, metav1.ConditionFalse, string(isRefused), lines...),
		condition(api.ResilientCondition, metav1.ConditionUnknown, notKnown, "the placement cannot be read"),
	}
}

func condition(kind string, holds metav1.ConditionStatus, reason string, lines ...string) metav1.Condition {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines:maxLines], "faultline status tells the rest")
	}
	return metav1.Condition{Type: kind, Status: holds, Reason: reason, Message: strings.Join(lines, "\n")}
}

// IsRolling reports whether a Cluster's conditions say that workers are not up to date. Cluster API's own condition also tells
// where a graver reason hides that in faultline's, but it is false for good where the kubelets report another version string.
func IsRolling(object *clusterv1.Cluster) bool {
	if IsSettled(object) {
		return false
	}
	return conditions.GetReason(object, api.SettledCondition) == string(isRolling) || conditions.IsFalse(object, clusterv1.ClusterWorkerMachinesUpToDateCondition)
}

// IsSettled reports whether a Cluster's stored condition calls its present generation settled.
func IsSettled(object *clusterv1.Cluster) bool {
	settled := conditions.Get(object, api.SettledCondition)
	return settled != nil && settled.Status == metav1.ConditionTrue && settled.ObservedGeneration == object.Generation
}

func (s Subject) settled(table Status, controlPlaneIsBehind bool) metav1.Condition {
	lines := map[unsettled][]string{}
	for _, n := range table.Notes {
		reason := s.unsettledBy(n)
		lines[reason] = append(lines[reason], n.String())
	}
	var closed []string
	if i := slices.IndexFunc(table.Notes, func(n Note) bool { return n.Reason == Closed }); i >= 0 {
		closed = []string{table.Notes[i].String()}
	}
	unnoted := s.clusterAPIsWork(table)
	if controlPlaneIsBehind && unnoted[isMoving] == "" {
		unnoted[isMoving] = "Cluster API is yet to carry out the control plane's spec"
	}
	for _, reason := range gravestFirst {
		if len(lines[reason]) > 0 {
			return condition(api.SettledCondition, metav1.ConditionFalse, string(reason), append(lines[reason], closed...)...)
		}
		if line := unnoted[reason]; line != "" {
			return condition(api.SettledCondition, metav1.ConditionFalse, string(reason), append([]string{line}, closed...)...)
		}
	}
	return condition(api.SettledCondition, metav1.ConditionTrue, "Settled", closed...)
}

// unsettledBy returns the reason that a note gives, or "".
func (s Subject) unsettledBy(n Note) unsettled {
	switch {
	case n.Reason == Refused || n.Reason == NotReconciled:
		return isRefused
	case n.Reason == DomainSilent:
		return isSilent
	case n.Reason == RebalanceStuck && s.ControlPlaneStays:
		return isMisplaced // that is the user's choice or the provider's limit, and nothing to be woken for
	case n.Reason.isStuck():
		return isStuck
	case n.Reason == Spilled:
		return isSpilled
	case n.Reason == RollingOut || n.Reason == RolloutWaiting:
		return isRolling
	case n.Moving || n.Reason == PoolWaiting || n.Reason == RebalanceWaiting:
		return isMoving
	}
	return ""
}

// clusterAPIsWork finds what no note tells of, since faultline has no part in it. It returns a line for each reason.
func (s Subject) clusterAPIsWork(table Status) map[unsettled]string {
	const unseen = "Cluster API is yet to carry out the Cluster's topology"
	const scaling, outdated = "Machines are being made or deleted", "Machines are not up to date"
	object, live, found := s.State.Cluster, s.State.Live, map[unsettled]string{}
	if !conditions.IsTrue(object, clusterv1.ClusterTopologyReconciledCondition) || !cluster.IsSeen(object) {
		found[isMoving] = unseen
	}
	for _, e := range s.State.Entries() {
		if md := live.Deployment(e.Name); md == nil || !md.Observed {
			found[isMoving] = cmp.Or(found[isMoving], unseen)
		} else if s.isScaling(e) {
			found[isMoving] = scaling
		}
		// A MachineSet shows an outdated Machine also where a reconcile fails before it gets to the Machine's condition.
		if live.AwaitsUpgrade(e.Name) || live.Deployment(e.Name).Has(engine.Machine.ActiveOutdated) {
			found[isRolling] = outdated
		}
	}
	for _, g := range table.Groups {
		for _, c := range g.Domains {
			if g.Kind == ControlPlane && c.Machines != c.Wanted {
				found[isMoving] = scaling
			}
		}
	}
	degraded := sets.New[string]()
	for i := range live.Machines {
		switch m := &live.Machines[i]; {
		case cluster.EntryOf(m) == "" && !cluster.IsControlPlane(m):
		case cluster.IsOutdated(m):
			found[isRolling] = outdated
		case !m.DeletionTimestamp.IsZero():
			found[isMoving] = scaling
		case !cluster.IsAvailable(m):
			degraded.Insert(words.Domain(m.Spec.FailureDomain, false))
		}
	}
	if len(degraded) > 0 {
		found[isUnavailable] = "Machines are not available in " + words.List(sets.List(degraded))
	}
	return found
}

// isScaling reports whether an entry has yet to get the number of Machines that it asks for.
func (s Subject) isScaling(e entries.Entry) bool {
	state := s.State.Live.Entry(e)
	// Nobody scales a hand-written MachineDeployment into the autoscaler's bounds, so that is not waited for.
	lacksReplicas := !state.Autoscaled && state.Live.Replicas != state.Asked()
	// In a held domain an autoscaled entry's minimum stays raised for as long as the hold lasts.
	isPinned := state.Autoscaled && s.State.IsHeld(e)
	return lacksReplicas || state.RaisedTo > 0 && !isPinned || state.Live.Machines != state.Live.Replicas
}
