package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// RolloutVerb is what a user can say to a rollout.
type RolloutVerb string

// The verbs are the names of the subcommands.
const (
	Pause   RolloutVerb = "pause"
	Resume  RolloutVerb = "resume"
	Approve RolloutVerb = "approve"
)

// Rollout pauses, resumes or approves a Cluster's rollout, by an annotation.
type Rollout struct {
	Cluster client.ObjectKey
	Verb    RolloutVerb
}

// Run makes the edit, and prints what follows from it.
func (r Rollout) Run(ctx context.Context, c client.Client, out io.Writer) error {
	cluster, s, err := r.read(ctx, c)
	switch {
	case err != nil:
		return err
	case s.State == nil:
		return whyNotManaged(ctx, c, cluster)
	}
	if approval := s.Approve(); r.Verb == Approve && len(approval.Waits) > 0 {
		return approveWorkloads(ctx, c, cluster, approval, out)
	}
	if s.Rollout == nil && r.Verb != Resume {
		return fmt.Errorf("the Cluster %s has no pool that rolls one domain at a time, so there is nothing to %s", cluster.Name, r.Verb)
	}
	key, value, result, err := r.decide(cluster, s)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": {key: value}}})
	if err != nil {
		return err
	}
	if err := c.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(rolloutManager)); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, refusal.Printable(result))
	return err
}

const rolloutManager = "faultline-rollout"

// approveWorkloads fails if the report has changed since it was read, because the user has then not seen what they would approve.
func approveWorkloads(ctx context.Context, c client.Writer, stored *clusterv1.Cluster, approval review.Approval, out io.Writer) error {
	approved := stored.DeepCopy()
	marks.Set(approved, marks.Workloads, approval.Report.String())
	_, err := kube.SwapAnnotations(ctx, c, stored, approved, []string{marks.Workloads}, client.FieldOwner(rolloutManager))
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("what the Cluster waits for has just changed, so nothing was approved; look at faultline status, and try again: %w", err)
	} else if err != nil {
		return err
	}
	return printLines(out, status.ApprovalLines(approval))
}

// read surveys the Cluster. status shows a domain as done a moment before the controller has stored the end of the turn, so this waits for that.
func (r Rollout) read(ctx context.Context, c client.Client) (object *clusterv1.Cluster, s review.Survey, err error) {
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (done bool, err error) {
		object = &clusterv1.Cluster{}
		if err := c.Get(ctx, r.Cluster, object); err != nil {
			return false, withAdvice(err)
		}
		s, err = review.TakeSurvey(ctx, kube.Direct(c), object, object, engine.DefaultStuckAfter)
		next := ptr.Deref(s.Rollout, rollout.Result{}).Turn
		endIsNotStored := cluster.TurnOf(object).Stage == rollout.Rolling && !next.Ended.IsZero()
		return r.Verb != Approve || !endIsNotStored, err
	})
	if wait.Interrupted(err) && ctx.Err() == nil {
		err = errors.New("the domain has rolled, but faultline has not recorded that; check that it is running")
	}
	return object, s, err
}

// decide returns the annotation to write, with no value for one to remove, and what to tell the user.
func (r Rollout) decide(object *clusterv1.Cluster, s review.Survey) (key string, value *string, result string, err error) {
	switch r.Verb {
	case Pause:
		return marks.RolloutPaused, new("true"), "Paused. No outdated Machine is replaced, unless it is unhealthy, until you run: " +
			s.State.RolloutCommand(string(Resume)), nil
	case Resume:
		return marks.RolloutPaused, nil, "Resumed.", nil
	}
	turn, now := cluster.TurnOf(object), s.Rollout
	switch {
	case s.State.Layout.Rollout.Approval != api.Manual:
		err = errors.New("the rollout needs no approval, and no workload holds it up; to approve each domain, set placement.rollout.approval to Manual")
	case turn.Stage == rollout.Rolling:
		err = fmt.Errorf("%s is still rolling; approve it once faultline status asks for that", turn.Domain)
	case !turn.UnderWay() || !now.Turn.UnderWay():
		err = errors.New("no domain is waiting for approval; the first domain of a rollout needs none")
	}
	result = fmt.Sprintf("Approved %s. The rollout goes on to %s", status.DomainName(turn.Domain), status.DomainName(cmp.Or(now.Next, now.Turn.Domain)))
	if slices.ContainsFunc(now.Waits, func(w engine.Wait) bool { return w.For == engine.Soak || w.For == engine.SoakRestart }) {
		result += " when the soak is over"
	} else if now.Turn.Stage == rollout.Checking {
		result += " when its workloads have recovered"
	}
	return marks.Approved, new(cluster.Approval(turn)), result + ".", err
}
