package gauges

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Reading is what is known of one Cluster.
type Reading struct {
	Groups     []status.Group
	Conditions []metav1.Condition
	// Evacuated has the terms of each evacuated domain, and Failed lists the domains that have failed and are not evacuated.
	Evacuated evacuation.Terms
	Failed    []string
	// WaitingSince is zero if nothing is waited for.
	WaitingSince time.Time
}

// Read takes a stored Cluster's reading from its survey, with the table and the conditions that have been made of that.
func Read(stored *clusterv1.Cluster, s review.Survey, table status.Status, found []metav1.Condition) Reading {
	r := Reading{Groups: table.Groups, Conditions: found, Evacuated: evacuation.TermsOf(marks.Migrate(stored))}
	if s.State != nil {
		r.Failed, r.WaitingSince = status.FailedDomains(s.State), oldestWait(s)
	}
	return r
}

func oldestWait(s review.Survey) time.Time {
	starts := []time.Time{s.Rebalance.Marks.Replacement.Since}
	for _, w := range s.Waits() {
		starts = append(starts, w.Since)
	}
	for _, domain := range s.State.Terms.Due(s.Now) {
		starts = append(starts, s.State.Terms[domain].Until)
	}
	// Only a replacement records when it began. Whatever else the control plane waits for has unsettled the Cluster.
	if s.Rebalance.Wait.IsActive() && conditions.IsFalse(s.Cluster, api.SettledCondition) {
		starts = append(starts, conditions.GetLastTransitionTime(s.Cluster, api.SettledCondition).Time)
	}
	starts = slices.DeleteFunc(starts, time.Time.IsZero)
	if len(starts) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(starts, time.Time.Compare)
}
