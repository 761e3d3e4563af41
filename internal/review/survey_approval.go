package review

import (
	"slices"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
)

// ApproveTurn returns what faultline rollout approve stores for the next turn, or "" if no approval would help that. A turn
// that needs an approval and a window gets the first alone, so that it can be approved by day and start at night.
func (s Survey) ApproveTurn() rollout.Approval {
	r := s.Rollout
	if !r.HasNext() || r.Turn.Stage == rollout.Rolling {
		return ""
	}
	waitsFor := func(awaited engine.Awaited) bool {
		return slices.ContainsFunc(r.Waits, func(w engine.Wait) bool { return w.For == awaited })
	}
	policy := s.State.RolloutPolicy()
	switch {
	case waitsFor(engine.Approval), r.Turn.Stage == rollout.Checking && policy.NeedsApprovalAfter(r.Turn):
		return r.Approval
	case waitsFor(engine.Schedule) && s.State.Closure.Cause == schedule.OutsideWindows:
		return r.Approval.Urgent()
	case policy.Approval == r.Approval, policy.Approval == r.Approval.Urgent():
		return policy.Approval // saying it again changes nothing
	}
	return ""
}
