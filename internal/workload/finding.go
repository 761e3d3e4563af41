package workload

import "slices"

// Finding is one thing in a workload cluster that holds a step up, or that the user should know of.
type Finding struct {
	Problem   Problem `json:"problem"`
	Namespace string  `json:"namespace,omitempty"`
	// Kind and Name are those of the workload, the disruption budget or the check's object. A Pod may belong to none.
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
	// Pod is empty if the Pod that is at fault does not exist.
	Pod       string `json:"pod,omitempty"`
	Claim     string `json:"claim,omitempty"`
	Condition string `json:"condition,omitempty"`
	Node      string `json:"node,omitempty"`
}

// Problem is the kind of a Finding.
type Problem string

// The problems that hold up a rollout, a move or a shrinking.
const (
	// ShortElsewhere is a StatefulSet or a budget that has a ready Pod in the domain, and lacks one elsewhere.
	ShortElsewhere Problem = "ShortElsewhere"
	// NotRecovered is a workload that is less ready than it was before the domain's turn.
	NotRecovered Problem = "NotRecovered"
	// CheckFalse is one of rollout.checks whose condition is not true.
	CheckFalse Problem = "CheckFalse"
	// CheckMissing is one whose object or kind does not exist.
	CheckMissing Problem = "CheckMissing"
	// CheckUnread is one that faultline has no access to.
	CheckUnread Problem = "CheckUnread"
	// LocalVolume is a bound volume that only one Node can serve.
	LocalVolume Problem = "LocalVolume"
)

// The problems of a drain.
const (
	// BudgetRefuses is a Pod whose eviction would break a disruption budget.
	BudgetRefuses Problem = "BudgetRefuses"
	// NotEvicted is a Pod whose eviction has failed for another reason, or that is yet to end.
	NotEvicted Problem = "NotEvicted"
	// NoController is a Pod that is left alone, since nothing would create it again.
	NoController Problem = "NoController"
)

// The problems of a domain that is lost or left, beside LocalVolume.
const (
	// ZonalVolume is a bound volume that no Node outside the domain can serve.
	ZonalVolume Problem = "ZonalVolume"
	// StuckTerminating is a Pod that is being deleted on a Node which does not answer.
	StuckTerminating Problem = "StuckTerminating"
	// LosesMajority is a StatefulSet that lacks a majority of ready Pods outside the domain.
	LosesMajority Problem = "LosesMajority"
)

// maxFindings keeps a mark small, and a status readable.
const maxFindings = 10

// first returns the findings that are kept. The same ones are chosen each time.
func first(findings []Finding) []Finding {
	slices.SortFunc(findings, Finding.compare)
	return findings[:min(len(findings), maxFindings)]
}

func (f Finding) compare(other Finding) int {
	key := func(f Finding) []string {
		return []string{string(f.Problem), f.Namespace, f.Kind, f.Name, f.Pod, f.Claim, f.Node}
	}
	return slices.Compare(key(f), key(other))
}
