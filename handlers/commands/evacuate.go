package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
)

// Evacuate edits a Cluster's evacuation annotation.
type Evacuate struct {
	Cluster      client.ObjectKey
	Domain       string
	Undo, DryRun bool
}

// tries outlasts other evacuations, and Cluster API, which can add and remove an annotation over and over.
var tries = wait.Backoff{Steps: 25, Duration: 10 * time.Millisecond, Jitter: 5}

// Run makes the edit, and prints what will move.
func (e Evacuate) Run(ctx context.Context, c client.Client, out io.Writer) error {
	var (
		result string
		err    error
	)
	// The API server calls a patch whose test fails invalid. OnError's own result is nil for a cancelled try.
	_ = retry.OnError(tries, apierrors.IsInvalid, func() error {
		result, err = e.try(ctx, c)
		return err
	})
	if err == nil {
		_, err = io.WriteString(out, result)
	}
	return err
}

func (e Evacuate) try(ctx context.Context, c client.Client) (string, error) {
	stored := &clusterv1.Cluster{}
	if err := c.Get(ctx, e.Cluster, stored); err != nil {
		return "", explain(err)
	}
	named, before := placement.ParseEvacuation(e.Domain), sets.New(placement.ParseEvacuation(stored.Annotations[api.EvacuateAnnotation])...)
	if len(named) == 0 {
		return "", errors.New("name the domain")
	}
	after, edited := before.Clone().Insert(named...), stored.DeepCopy()
	if e.Undo {
		after.Delete(named...)
	}
	if delete(edited.Annotations, api.EvacuateAnnotation); len(after) > 0 {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, api.EvacuateAnnotation, strings.Join(sets.List(after), ","))
	}

	s, err := survey.Take(ctx, kube.Direct(c), edited, stored, 0)
	switch {
	case err != nil:
		return "", err
	case len(s.Review.Verdict.Refusals) > 0:
		return "", refusal.Error(s.Review.Verdict.Refusals)
	case s.Review.Topology == nil:
		return "", notOurs(stored)
	case after.Equal(before):
		if errs := s.Review.Topology.Layout.CheckEvacuable(slices.DeleteFunc(named, before.Has)); len(errs) > 0 {
			return "", refusal.Error(errs)
		}
		return refusal.Printable("Nothing changes. Evacuated domains: "+words.List(sets.List(before))) + "\n", nil
	}
	options := []client.PatchOption{client.FieldOwner("faultline-evacuate")}
	closing := "Follow it with: " + words.Command("faultline", "status", "-n", stored.Namespace, stored.Name, "--watch")
	if e.DryRun {
		options, closing = append(options, client.DryRunAll), "This was a dry run: nothing has changed."
	}
	if err := swapEvacuation(ctx, c, stored, edited, options); err != nil {
		return "", fmt.Errorf("the annotation was not written; if someone else was writing it too, run the command again: %w", err)
	}
	// What is moving now, and what the provider offers, is known only once the controllers have seen the edit.
	warnings := slices.DeleteFunc(s.Notes, func(n status.Note) bool {
		return n.Moving || n.Reason == controlplane.StillOffered || s.Rebalance.Wait == controlplane.ForProvider && slices.Contains(s.Rebalance.Notes, n)
	})
	table := s.Review.Subject().Status()
	table.QuorumSurvives = s.Review.Subject().QuorumAsWanted()
	return table.Text("MACHINES", beforeAndAfter) + status.Lines(append(warnings, status.Warned(s.Review.Forecast)...)) + "\n" + closing + "\n", nil
}

// swapEvacuation fails if someone else has changed the annotation since it was read. A lock on the
// resource version would also fail on each change of the status, and in an incident those never stop.
func swapEvacuation(ctx context.Context, c client.Writer, stored, edited *clusterv1.Cluster, options []client.PatchOption) error {
	const all = "/metadata/annotations"
	own := all + "/" + strings.ReplaceAll(api.EvacuateAnnotation, "/", "~1")
	test, write := jsonpatch.NewOperation("test", own, json.RawMessage("null")), jsonpatch.NewOperation("remove", own, nil)
	if old, had := stored.Annotations[api.EvacuateAnnotation]; had {
		test.Value = old
	}
	if len(stored.Annotations) == 0 {
		test.Path, write = all, jsonpatch.NewOperation("add", all, edited.Annotations)
	} else if value, has := edited.Annotations[api.EvacuateAnnotation]; has {
		write = jsonpatch.NewOperation("add", own, value)
	}
	patch, err := json.Marshal([]jsonpatch.Operation{test, write})
	if err != nil {
		return err
	}
	return c.Patch(ctx, stored.DeepCopy(), client.RawPatch(types.JSONPatchType, patch), options...)
}

func beforeAndAfter(c status.Count) string {
	if c.Machines == c.Wanted {
		return fmt.Sprint(c.Wanted)
	}
	return fmt.Sprint(c.Machines, " -> ", c.Wanted)
}
