package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
)

// The types of faultline's conditions on a Cluster.
const (
	// Settled is true when every machine is where it belongs, up to date and available.
	Settled = "PlacementSettled"
	// Resilient is true when etcd's quorum and every pool that spans domains outlive the loss of any one domain.
	Resilient = "PlacementResilient"
)

// The reasons why a Cluster is not Settled.
const (
	refused     = "Refused"
	stuck       = "Stuck"
	misplaced   = "Misplaced"
	spilled     = "Spilled"
	rolling     = "Rolling"
	moving      = "Moving"
	unavailable = "Unavailable"
)

// gravestFirst decides which reason a condition gets.
var gravestFirst = []string{refused, domainSilent, stuck, misplaced, spilled, rolling, moving, unavailable}

// IsRolling reports whether a Cluster's conditions say that workers are not up to date. Cluster API's own condition also tells
// where a graver reason hides that in faultline's, but it is false for good where the kubelets report another version string.
func IsRolling(cluster *clusterv1.Cluster) bool {
	settled := conditions.Get(cluster, Settled)
	if settled != nil && settled.Status == metav1.ConditionTrue && settled.ObservedGeneration == cluster.Generation {
		return false
	}
	return settled != nil && settled.Reason == rolling || conditions.IsFalse(cluster, clusterv1.ClusterWorkerMachinesUpToDateCondition)
}

// maxLines keeps a condition's message readable, and far inside its limit.
const maxLines = 10

// Unreadable returns the conditions of a Cluster of which nothing is known but what is wrong with it.
func Unreadable(notes []Note) []metav1.Condition {
	var lines []string
	for _, n := range notes {
		lines = append(lines, n.String())
	}
	return []metav1.Condition{
		condition(Settled, metav1.ConditionFalse, refused, lines...),
		condition(Resilient, metav1.ConditionUnknown, "NotKnown", "the placement cannot be read"),
	}
}

// Conditions judges a Cluster by its table and its notes. A message has no count, since each change of it is a write.
func (s Subject) Conditions(table Status) []metav1.Condition {
	return []metav1.Condition{s.settled(table), s.resilient(table)}
}

func condition(kind string, holds metav1.ConditionStatus, reason string, lines ...string) metav1.Condition {
	if len(lines) > maxLines {
		lines = append(lines[:maxLines:maxLines], "faultline status tells the rest")
	}
	return metav1.Condition{Type: kind, Status: holds, Reason: reason, Message: strings.Join(lines, "\n")}
}

func (s Subject) settled(table Status) metav1.Condition {
	found := map[string][]string{}
	for _, n := range table.Notes {
		reason := s.unsettles(n)
		found[reason] = append(found[reason], n.String())
	}
	for reason, line := range s.unrest(table) {
		if len(found[reason]) == 0 {
			found[reason] = []string{line}
		}
	}
	for _, reason := range gravestFirst {
		if len(found[reason]) > 0 {
			return condition(Settled, metav1.ConditionFalse, reason, found[reason]...)
		}
	}
	return condition(Settled, metav1.ConditionTrue, "Settled")
}

// unsettles returns the reason that a note gives, or "".
func (s Subject) unsettles(n Note) string {
	switch {
	case n.Reason == "Refused" || n.Reason == "NotReconciled":
		return refused
	case n.Reason == domainSilent:
		return domainSilent
	case n.Reason == "RebalanceStuck" && s.Stays:
		return misplaced // that is the user's choice or the provider's limit, and nothing to be woken for
	case strings.HasSuffix(n.Reason, "Stuck"):
		return stuck
	case n.Reason == "Spilled":
		return spilled
	case n.Reason == "RollingOut" || n.Reason == "RolloutWaiting":
		return rolling
	case n.Moving || n.Reason == "PoolWaiting":
		return moving
	}
	return ""
}

// unrest finds what no note tells of, since it is Cluster API's own work. It returns a line for each reason.
func (s Subject) unrest(table Status) map[string]string {
	object, found := s.Topology.Cluster, map[string]string{}
	if c := conditions.Get(object, clusterv1.ClusterTopologyReconciledCondition); c == nil || c.Status != metav1.ConditionTrue || !cluster.IsSeen(object) {
		found[moving] = "Cluster API is yet to carry out the Cluster's topology"
	}
	live := cluster.NewLive(object, s.Live)
	for _, e := range s.Topology.Entries() {
		md, slot := live.DeploymentOf(e.Name), live.Entry(e)
		// Nobody scales a hand-written MachineDeployment into the autoscaler's bounds, so that is not waited for.
		pinned := slot.Autoscaled && s.Topology.IsHeld(e)
		unscaled := !slot.Autoscaled && slot.Live.Replicas != slot.Asked() || slot.RaisedTo > 0 && !pinned
		if md == nil || !cluster.IsDeploymentObserved(md) || unscaled || slot.Live.Machines != slot.Live.Replicas {
			found[moving] = "Machines are being made or deleted"
		}
		if live.AwaitsUpgrade(e.Name) {
			found[rolling] = "Machines are not up to date"
		}
	}
	for _, g := range table.Groups {
		for _, c := range g.Domains {
			if g.Kind == ControlPlane && c.Machines != c.Wanted {
				found[moving] = "Machines are being made or deleted"
			}
		}
	}
	var weak []string
	for i := range s.Live.Machines {
		switch m := &s.Live.Machines[i]; {
		case cluster.EntryOf(m) == "" && !cluster.IsControlPlane(m):
		case cluster.IsOutdated(m):
			found[rolling] = "Machines are not up to date"
		case !m.DeletionTimestamp.IsZero():
			found[moving] = "Machines are being made or deleted"
		case !cluster.IsAvailable(m):
			weak = append(weak, Domain{Name: m.Spec.FailureDomain}.Title())
		}
	}
	if slices.Sort(weak); len(weak) > 0 {
		found[unavailable] = "Machines are not available in " + words.List(slices.Compact(weak))
	}
	return found
}

func (s Subject) resilient(table Status) metav1.Condition {
	var lines []string
	reason := ""
	if !ptr.Deref(table.QuorumSurvives, true) {
		reason, lines = "QuorumAtRisk", []string{"etcd's quorum does not outlive the loss of every single domain"}
	}
	spanning := slices.DeleteFunc(slices.Clone(table.Groups), func(g Group) bool { return !s.spans(g) })
	for _, g := range spanning {
		if in := g.availableIn(); len(in) < 2 {
			reason, lines = cmp.Or(reason, "PoolAtRisk"), append(lines, fmt.Sprintf("the pool %s has available machines in fewer than two domains: %s", g.Name, words.List(in)))
		}
	}
	switch {
	case reason != "":
		return condition(Resilient, metav1.ConditionFalse, reason, lines...)
	case table.QuorumSurvives == nil && !s.Topology.Layout.ControlPlaneMachine.Empty(), s.Unplaced && len(spanning) > 0:
		return condition(Resilient, metav1.ConditionUnknown, "NotKnown", "faultline cannot tell which domains the Machines are in")
	}
	return condition(Resilient, metav1.ConditionTrue, "Resilient")
}

// spans reports whether a group is a pool that is meant to be in several domains, and has the machines for that.
func (s Subject) spans(g Group) bool {
	l := s.Topology.Layout
	p := l.Pool(g.Name)
	if g.Kind != Pool || p == nil {
		return false
	}
	var domains, wanted int32
	for _, domain := range l.KnownDomains() {
		if (p.FailureDomains == nil || slices.Contains(p.FailureDomains, domain)) && placement.Weight(p, domain, l.Domain(domain)) > 0 {
			domains++
		}
	}
	for _, c := range g.Domains {
		wanted += c.Wanted
	}
	return domains > 1 && wanted > 1
}

func (g Group) availableIn() (domains []string) {
	for domain, c := range g.Domains {
		if c.Ready > 0 {
			domains = append(domains, domain)
		}
	}
	slices.Sort(domains)
	return domains
}
