package rollout

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Approval is what faultline rollout approve stores. It names the turn that has ended, if any, and then the domain and the change
// that it is for. One of format 2 names the turn alone.
type Approval string

// NeedsApprovalAfter reports whether the turn that follows this one must be approved.
func (p Policy) NeedsApprovalAfter(turn Turn) bool {
	return p.FirstNeedsApproval || p.NeedsApproval && turn.follows()
}

// Urgent returns the approval that also starts its turn outside a window.
func (a Approval) Urgent() Approval { return a + " now" }

func (a Approval) covers(needed Approval, ended Turn) bool {
	return a != "" && (a == needed || a == needed.Urgent() || a == ended.approval())
}

// IsFor reports whether an approval can still count while this is the stored turn.
func (a Approval) IsFor(turn Turn) bool {
	return turn.Stage != Rolling && (a == turn.approval() || strings.HasPrefix(string(a), string(turn.approval())+"/"))
}

func (t Turn) approval() Approval {
	if t.Ended.IsZero() {
		return ""
	}
	return Approval(t.Domain + "@" + t.Ended.UTC().Format(time.RFC3339))
}

// approvalFor returns the approval that a domain's next turn needs.
func (p *planner) approvalFor(domain string) Approval {
	return Approval(fmt.Sprintf("%s/%s/%s", p.turn.approval(), domain, Change(p.entries, func(e Entry) bool { return e.Domain == domain })))
}

// Change identifies what the turns of some entries would do. It is "" if they need none.
func Change(entries []Entry, match func(Entry) bool) string {
	var lines []string
	for _, e := range entries {
		switch {
		case !match(e):
		case e.isOutdated():
			lines = append(lines, e.Name+" "+e.Deployment.Template)
		case e.needsTurn():
			lines = append(lines, e.Name)
		}
	}
	return digest(lines)
}

func digest(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}
