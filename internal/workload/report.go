package workload

import (
	"maps"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Question is what the engines need to know of a workload cluster before Machines go. The zero value is nothing.
type Question struct {
	Check rollout.Check
	// Nodes are those that roll in the Check's domain, and Checks the user's that must hold now.
	Nodes  []string
	Checks []api.RolloutCheck
	// Removed are the domain's Nodes whose entries are gone. Their Pods may move to the very Nodes that roll.
	Removed []string
	// Going holds the Node of each Machine that is about to go, by the Machine's name.
	Going map[string]string
	// Overdue says that a step waits for nothing but a recent answer.
	Overdue bool
}

// IsEmpty reports whether nothing is asked.
func (q Question) IsEmpty() bool { return q.Check.When == "" && len(q.Going) == 0 }

// NeedsLook reports whether the answer can change with what happens in the workload cluster.
func (q Question) NeedsLook() bool { return q.asksOfWorkloads() || len(q.Going) > 0 }

func (q Question) asksOfWorkloads() bool {
	return q.Check.When == rollout.BeforeTurn || q.Check.When == rollout.AfterTurn
}

// Report is the answer to the last Question. It is stored in the Cluster, so that admission and the commands need no connection.
type Report struct {
	At time.Time `json:"at"`
	// Since is when it began to hold something up. It is zero while it does not.
	Since  time.Time `json:"since,omitzero"`
	Unseen Unseen    `json:"unseen,omitempty"`

	Check rollout.Check `json:"check,omitzero"`
	// Passed says that the Check holds nothing up. Approved says that the user has let it pass, whatever is found.
	Passed   bool      `json:"passed,omitempty"`
	Approved bool      `json:"approved,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	Baseline Baseline  `json:"baseline,omitzero"`

	// Machines holds the state of each Machine that is about to go, by a digest of its name. Volumes names the first of the local volumes.
	Machines map[string]engine.Volumes `json:"machines,omitempty"`
	Volumes  []Finding                 `json:"volumes,omitempty"`
}

// validFor is how long a Report lets Machines go. faultline may be down, or the Cluster paused, for any time after it is written.
const validFor = time.Minute

// ReportOf reads a Cluster's Report. It is zero if there is none.
func ReportOf(object *clusterv1.Cluster) Report {
	report, _ := marks.ReadJSON[Report](object.Annotations, marks.Workloads)
	return report
}

// String is the value of the mark, or "" for no Report.
func (r Report) String() string {
	if r.At.IsZero() {
		return ""
	}
	return marks.JSON(r)
}

func (r Report) isRecent(now time.Time) bool { return now.Sub(r.At) < validFor }

// Verdict reads the answer to the Check for the rollout engine.
func (r Report) Verdict(now time.Time) rollout.Verdict {
	v := rollout.Verdict{Check: r.Check, At: r.At}
	switch {
	case len(r.Findings) > 0 && !r.Approved:
		v.Awaited = engine.Workloads
	case !r.Passed || !r.isRecent(now):
		v.Awaited = engine.WorkloadReport
	}
	return v
}

// VolumesOf reads what is known of a Machine for the engines.
func (r Report) VolumesOf(machine string, now time.Time) engine.Volumes {
	if len(r.Machines) == 0 {
		return engine.NotLookedAt
	}
	state := r.Machines[digest(machine)]
	if state == engine.MayGo && !r.isRecent(now) {
		return engine.NotLookedAt
	}
	return state
}

// Approve returns the Report with these Machines given up, and with check also its Check passed.
func (r Report) Approve(check bool, machines []string) Report {
	r.Approved = r.Approved || check
	r.Machines = maps.Collect(maps.All(r.Machines))
	for _, name := range machines {
		r.Machines[digest(name)] = engine.Approved
	}
	return r
}

// Replaces reports whether a new Report is worth a write. One that says the same is so only for a step that waits for it.
func (r Report) Replaces(stored Report, q Question) bool {
	if r.At.IsZero() || stored.At.IsZero() {
		return r.At.IsZero() != stored.At.IsZero()
	}
	holdsUpBlindly := r.IsBlind() && !r.Since.IsZero() // then its age changes nothing
	isAwaited := q.Overdue && !holdsUpBlindly && r.At.After(stored.At)
	r.At, r.Baseline = stored.At, stored.Baseline
	return isAwaited || r.String() != stored.String()
}

// IsBlind reports whether the look has failed although it was to be made.
func (r Report) IsBlind() bool { return r.Unseen != "" && r.Unseen != NoAccess }
