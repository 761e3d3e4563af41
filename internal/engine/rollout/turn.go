package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/capi-faultline/faultline/internal/engine/schedule"
)

// Policy is how a change goes through the domains.
type Policy struct {
	Order Order
	Soak  time.Duration
	// NeedsApproval says that a turn which follows another must be approved, and FirstNeedsApproval that the first must be too.
	NeedsApproval, FirstNeedsApproval bool
	// Approval is the last that the user has given.
	Approval Approval
	// Closure is how the schedule stands.
	Closure schedule.Closure
	Staging Staging
	// Evacuated lists the domains that get no turn.
	Evacuated []string
	// Held lists the domains whose turn waits, since they are silent or recovering.
	Held []string
	// WaitsForWorkloads says that the workload cluster has a say, and Verdict is the last that it has given.
	WaitsForWorkloads bool
	Verdict           Verdict
	// ControlPlaneSince is when the control plane's rollout last made progress. It is zero while none of its Machines is outdated.
	ControlPlaneSince time.Time
}

// Staging is the verdict on the Clusters that go first. The zero value is for a Cluster that has none.
type Staging struct {
	Applies, Holds bool
	// Soaked is when their soak ends, or has ended.
	Soaked time.Time
}

// Order names the domains that go first. The others follow by name.
type Order []string

// Compare orders two domains.
func (o Order) Compare(a, b string) int {
	rank := func(domain string) int {
		if i := slices.Index(o, domain); i >= 0 {
			return i
		}
		return len(o)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// Stage is how far a domain's turn has come.
type Stage string

const (
	// Rolling has the domain's gates open.
	Rolling Stage = "Rolling"
	// Checking follows once the domain is up to date and available. It lasts until the workloads have recovered.
	Checking Stage = "Checking"
	// Retrying is for a domain whose workloads have not recovered when another change comes. That may be the fix, so the domain rolls again first.
	Retrying Stage = "Retrying"
	// Soaking follows Checking. It lasts until the next domain starts.
	Soaking Stage = "Soaking"
	// Recovering is Soaking while a Machine is unavailable. The soak then starts again.
	Recovering Stage = "Recovering"
	// Skipped is for a domain that was evacuated during its turn.
	Skipped Stage = "Skipped"
)

// Stages lists them all.
var Stages = []Stage{Rolling, Checking, Retrying, Soaking, Recovering, Skipped}

// Turn is all that a rollout has to remember. It is zero between rollouts.
type Turn struct {
	Domain string `json:"domain"`
	Stage  Stage  `json:"stage"`
	// Since is when the stage began.
	Since time.Time `json:"since"`
	// Ended is when the domain stopped rolling. An approval names it, so that it counts for no later turn.
	Ended time.Time `json:"ended,omitzero"`
	// Staged identifies the templates that the Clusters which go first had passed when the turn started.
	Staged string `json:"staged,omitempty"`
}

// UnderWay reports whether a rollout has begun and not ended.
func (t Turn) UnderWay() bool { return t.Stage != "" }

// Rolls reports whether it is a domain's turn to lose Machines.
func (t Turn) Rolls(domain string) bool { return t.Stage == Rolling && t.Domain == domain }

// blocksNext reports whether the domain has yet to finish its turn.
func (t Turn) blocksNext() bool { return t.Stage == Rolling || t.Stage == Checking }

// follows reports whether the next turn comes after another with the same change.
func (t Turn) follows() bool { return t.UnderWay() && t.Stage != Retrying }

// enter returns the turn in another stage.
func (t Turn) enter(stage Stage, now time.Time) Turn {
	if t.Stage == Rolling {
		t.Ended = now
	}
	t.Stage, t.Since = stage, now
	return t
}
