package status

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// resilient returns the PlacementResilient condition.
func (s Subject) resilient(table Status) metav1.Condition {
	var (
		reason string
		lines  []string
	)
	if !ptr.Deref(table.QuorumSurvives, true) {
		reason, lines = "QuorumAtRisk", []string{"etcd's quorum does not outlive the loss of every single domain"}
	}
	spanning := slices.DeleteFunc(slices.Clone(table.Groups), func(g Group) bool { return !s.spansDomains(g) })
	for _, g := range spanning {
		if in := g.availableIn(); len(in) < 2 {
			reason = cmp.Or(reason, "PoolAtRisk")
			lines = append(lines, fmt.Sprintf("the pool %s has available machines in fewer than two domains: %s", g.Name, words.List(in)))
		}
	}
	quorumUnknown := table.QuorumSurvives == nil && s.State.HasControlPlaneMachines()
	workersUnknown := len(spanning) > 0 && len(patches.Unplaced(s.State.Layout)) > 0
	switch {
	case reason != "":
		return condition(api.ResilientCondition, metav1.ConditionFalse, reason, lines...)
	case quorumUnknown || workersUnknown:
		return condition(api.ResilientCondition, metav1.ConditionUnknown, "NotKnown", "faultline cannot tell which domains the Machines are in")
	}
	return condition(api.ResilientCondition, metav1.ConditionTrue, "Resilient", table.ZonalEndpoint)
}

// spansDomains reports whether a group is a pool that is meant to be in several domains, and has the Machines for that.
func (s Subject) spansDomains(g Group) bool {
	l := s.State.Layout
	p := l.Pool(g.Name)
	if g.Kind != Pool || p == nil {
		return false
	}
	var domains, wanted int32
	for _, domain := range l.KnownDomains() {
		if placement.MayUse(p, domain) && placement.Weight(p, domain, l.Domain(domain)) > 0 {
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
