package commands

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// RolloutVerb is what a user can say to a rollout.
type RolloutVerb string

// The verbs are the names of the subcommands.
const (
	Pause   RolloutVerb = "pause"
	Resume  RolloutVerb = "resume"
	Approve RolloutVerb = "approve"
)

// Rollout pauses, resumes or approves the rollouts of Clusters, by an annotation.
type Rollout struct {
	// Cluster has no name with a Selector or All, and then no namespace for all of them.
	Cluster  client.ObjectKey
	Selector string
	All      bool
	Verb     RolloutVerb
	// For and Reason are a pause's.
	For    time.Duration
	Reason string
	// Domain, if set, is the one that an approval must be for.
	Domain string
}

// Run makes the edit, and prints what follows from it.
func (r Rollout) Run(ctx context.Context, c client.Client, out io.Writer) error {
	if err := checkChoice(r.Cluster.Name, r.Selector, r.All, "by a name"); err != nil {
		return err
	}
	if r.For < 0 {
		return errors.New("--for must not be negative; give a duration such as 2h")
	}
	if r.Cluster.Name == "" {
		return r.runFleet(ctx, c, out)
	}
	lines, err := r.edit(ctx, c, r.Cluster)
	if err != nil {
		return err
	}
	return printLines(out, lines)
}

// nothingToDo is the error for a Cluster that a command does not apply to. In a fleet that one is skipped.
type nothingToDo struct{ error }

// edit changes one Cluster, and returns what to tell the user.
func (r Rollout) edit(ctx context.Context, c client.Client, key client.ObjectKey) ([]string, error) {
	object, s, err := r.read(ctx, c, key)
	switch {
	case err != nil:
		return nil, err
	case s.State == nil && len(s.Refusals)+len(s.Warnings) == 0:
		return nil, nothingToDo{whyNotManaged(ctx, c, object)}
	case s.State == nil:
		return nil, whyNotManaged(ctx, c, object)
	case r.Verb == Pause:
		return r.pause(ctx, c, object, s.State)
	case r.Verb == Resume:
		return []string{"Resumed."}, annotate(ctx, c, object, marks.RolloutPaused, nil)
	}
	return r.approve(ctx, c, object, s)
}

func (r Rollout) pause(ctx context.Context, c client.Writer, object *clusterv1.Cluster, s *cluster.State) ([]string, error) {
	pause, value, until := schedule.Pause{Reason: r.Reason}, "true", "you run: "
	if r.For > 0 {
		pause.Until = time.Now().Add(r.For).UTC().Truncate(time.Second)
		until = words.Time(pause.Until) + ", or until you run: "
	}
	if pause != (schedule.Pause{}) {
		value = marks.JSON(pause)
	}
	lines := []string{"Paused. No pool that takes turns has a healthy Machine replaced, no move deletes one, and the control plane is not rebalanced, until " + until + s.RolloutCommand(string(Resume))}
	if s.HasControlPlaneMachines() {
		lines = append(lines, "Cluster API cannot hold the control plane back, so a change that reaches it still rolls it.")
	}
	var ungated []string
	for _, e := range s.Entries() {
		if !s.HasGate(e) && !s.HasUsersOnDelete(e) {
			ungated = append(ungated, cmp.Or(entries.Pool(e), e.Name))
		}
	}
	if len(ungated) > 0 {
		lines = append(lines, "These take no turns, and still roll too: "+words.List(sets.List(sets.New(ungated...)))+".")
	}
	return lines, annotate(ctx, c, object, marks.RolloutPaused, &value)
}

// annotate removes the annotation for a nil value.
func annotate(ctx context.Context, c client.Writer, object *clusterv1.Cluster, key string, value *string) error {
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": {key: value}}})
	if err != nil {
		return err
	}
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(rolloutManager))
}

const rolloutManager = "faultline-rollout"

// read surveys the Cluster. status shows a domain as done a moment before the controller has stored the end of the turn, so this waits for that.
func (r Rollout) read(ctx context.Context, c client.Client, key client.ObjectKey) (object *clusterv1.Cluster, s review.Survey, err error) {
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (done bool, err error) {
		object = &clusterv1.Cluster{}
		if err := c.Get(ctx, key, object); err != nil {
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

// runFleet goes on after a failure.
func (r Rollout) runFleet(ctx context.Context, c client.Client, out io.Writer) error {
	clusters, err := selection{Namespace: r.Cluster.Namespace, Selector: r.Selector}.list(ctx, c)
	if err != nil {
		return err
	}
	if len(clusters) == 0 {
		return errors.New("no Cluster matches; check the selector, and the namespace (-n or -A)")
	}
	var (
		group  errgroup.Group
		failed atomic.Int32
	)
	group.SetLimit(maxConcurrentWrites)
	rows := make([][]string, len(clusters))
	for i := range clusters {
		group.Go(func() error {
			key, result := client.ObjectKeyFromObject(&clusters[i]), "changed"
			lines, err := r.edit(ctx, c, key)
			if errors.As(err, &nothingToDo{}) {
				result, lines = "skipped", []string{err.Error()}
			} else if err != nil {
				result, lines = "FAILED", strings.Split(err.Error(), "\n")
				failed.Add(1)
			}
			rows[i] = []string{key.Namespace, key.Name, result, strings.Join(lines, " ")}
			return nil
		})
	}
	_ = group.Wait() // each row has its own error
	if _, err := io.WriteString(out, status.Table(slices.Insert(rows, 0, []string{"NAMESPACE", "NAME", "RESULT", "DETAIL"}))); err != nil || failed.Load() == 0 {
		return err
	}
	return fmt.Errorf("%d of %s failed", failed.Load(), words.Count(len(clusters), "Cluster"))
}
