package status

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/pkg/api"
)

// resilient returns the PlacementResilient condition.
func (s Subject) resilient(table Status) metav1.Condition {
	var (
		reason          string
		certain, doubts []string
	)
	for _, r := range table.Risks {
		if r.IsCertain() {
			reason, certain = cmp.Or(reason, r.Reason), append(certain, r.Message)
		} else {
			doubts = append(doubts, r.Message)
		}
	}
	switch {
	case !ptr.Deref(table.QuorumSurvives, true):
		reason, certain = "QuorumAtRisk", slices.Insert(certain, 0, "etcd's quorum does not outlive the loss of every single domain")
	case table.QuorumSurvives == nil && s.hasMembers():
		doubts = slices.Insert(doubts, 0, "faultline cannot tell which places the control plane's Machines are in")
	}
	switch {
	case reason != "":
		return condition(api.ResilientCondition, metav1.ConditionFalse, reason, certain...)
	case len(doubts) > 0:
		return condition(api.ResilientCondition, metav1.ConditionUnknown, notKnown, doubts...)
	}
	return condition(api.ResilientCondition, metav1.ConditionTrue, "Resilient", table.ZonalEndpoint)
}
