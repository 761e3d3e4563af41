package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// approve passes one thing at a time: the workloads, or else the turn's approval, or else its window.
func (r Rollout) approve(ctx context.Context, c client.Writer, object *clusterv1.Cluster, s review.Survey) ([]string, error) {
	if workloads := s.Approve(); len(workloads.Waits) > 0 {
		for _, w := range workloads.Waits {
			if err := r.checkDomain(w.Domain); err != nil {
				return nil, err
			}
		}
		if r.Cluster.Name == "" && len(workloads.Machines) > 0 {
			return nil, nothingToDo{errors.New("it waits for local volumes; to give up their data, approve it by name")}
		}
		return status.ApprovalLines(workloads), approveWorkloads(ctx, c, object, workloads)
	}
	if err := whyNoApproval(object, s); err != nil {
		return nil, nothingToDo{err}
	}
	if err := r.checkDomain(s.Rollout.Next); err != nil {
		return nil, err
	}
	approval := s.ApproveTurn()
	if r.Cluster.Name == "" && approval == s.Rollout.Approval.Urgent() {
		return nil, nothingToDo{errors.New("it waits only for its window; to start it now, approve it by name")}
	}
	return describeApproval(s, approval), annotate(ctx, c, object, marks.Approved, new(string(approval)))
}

func (r Rollout) checkDomain(next string) error {
	if r.Domain == "" || r.Domain == next {
		return nil
	}
	return fmt.Errorf("%s is next, and not %s, so nothing was approved; look at faultline status", status.DomainName(next), r.Domain)
}

// approveWorkloads fails if the report has changed since it was read, because the user has then not seen what they would approve.
func approveWorkloads(ctx context.Context, c client.Writer, stored *clusterv1.Cluster, approval review.Approval) error {
	approved := stored.DeepCopy()
	marks.Set(approved, marks.Workloads, approval.Report.String())
	_, err := kube.SwapAnnotations(ctx, c, stored, approved, []string{marks.Workloads}, client.FieldOwner(rolloutManager))
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("what the Cluster waits for has just changed, so nothing was approved; look at faultline status, and try again: %w", err)
	}
	return err
}

func whyNoApproval(object *clusterv1.Cluster, s review.Survey) error {
	mode, turn := cmp.Or(s.State.Layout.Rollout.Approval, api.Automatic), cluster.TurnOf(object)
	switch {
	case s.Rollout == nil:
		return fmt.Errorf("the Cluster %s has no pool that rolls one domain at a time, so there is nothing to approve", object.Name)
	case s.ApproveTurn() != "":
		return nil
	case s.State.Closure.Cause == schedule.Frozen && s.Rollout.HasNext():
		return fmt.Errorf("%s, and no approval passes that; to start earlier, shorten it in placement.rollout.freezes", cluster.WhyClosed(s.State.Closure))
	case s.AwaitsStaging():
		return errors.New("the rollout waits for the Clusters in placement.rollout.after, and no approval passes that; to start without them, remove that field")
	case mode == api.Automatic:
		return errors.New("the rollout needs no approval, and no workload holds it up; to approve each domain, set placement.rollout.approval to Manual")
	case turn.Stage == rollout.Rolling:
		return fmt.Errorf("%s is still rolling; approve it once faultline status asks for that", turn.Domain)
	case mode == api.Manual && !turn.UnderWay():
		return errors.New("no domain is waiting for approval; the first domain of a rollout needs none")
	}
	return errors.New("no domain is waiting for approval")
}

func describeApproval(s review.Survey, approval rollout.Approval) []string {
	now, next := s.Rollout, status.DomainName(s.Rollout.Next)
	waitsFor := func(awaited ...engine.Awaited) bool {
		return slices.ContainsFunc(now.Waits, func(w engine.Wait) bool { return slices.Contains(awaited, w.For) })
	}
	isUrgent, text := approval == now.Approval.Urgent(), "Approved. The rollout starts in "+next
	if now.Turn.UnderWay() {
		text = fmt.Sprintf("Approved %s. The rollout goes on to %s", status.DomainName(now.Turn.Domain), next)
	}
	if isUrgent {
		text += ", outside a window,"
	}
	switch {
	case waitsFor(engine.Soak, engine.SoakRestart):
		text += " when the soak is over"
	case now.Turn.Stage == rollout.Checking:
		text += " when its workloads have recovered"
	case waitsFor(engine.Staging):
		text += " when the Clusters in rollout.after have passed"
	}
	lines := []string{strings.TrimSuffix(text, ",") + "."}
	if closure := s.State.Closure; closure.IsClosed() && !isUrgent && closure.Cause != schedule.Paused {
		lines = append(lines, "It does not start "+cluster.NextStart(closure)+".")
		if closure.Cause == schedule.OutsideWindows {
			lines = append(lines, "To start it now, approve once more.")
		}
	}
	return lines
}
