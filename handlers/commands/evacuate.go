package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/survey"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/placement"
	"github.com/capi-faultline/faultline/pkg/report"
)

// Evacuate edits a Cluster's evacuation annotation.
type Evacuate struct {
	Cluster      client.ObjectKey
	Domain       string
	Undo, DryRun bool
}

// Run makes the edit, and prints what will move.
func (e Evacuate) Run(ctx context.Context, c client.Client, out io.Writer) error {
	var result string
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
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

	s, err := survey.Take(ctx, kube.Direct(c), edited, stored)
	switch {
	case err != nil:
		return "", err
	case len(s.Refusals) > 0:
		return "", refusal.Error(s.Refusals)
	case s.Topology == nil:
		return "", notOurs(stored)
	case after.Equal(before):
		if errs := s.CheckEvacuable(slices.DeleteFunc(named, before.Has)); len(errs) > 0 {
			return "", refusal.Error(errs)
		}
		return refusal.Printable("Nothing changes. Evacuated domains: "+words.List(sets.List(before))) + "\n", nil
	}
	options := []client.PatchOption{client.FieldOwner("faultline-evacuate")}
	closing := "Follow it with: " + words.Command("faultline", "status", "-n", stored.Namespace, stored.Name, "--watch")
	if e.DryRun {
		options, closing = append(options, client.DryRunAll), "This was a dry run: nothing has changed."
	}
	if err := c.Patch(ctx, edited, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}), options...); err != nil {
		return "", err
	}
	// What is moving now is known only once the controllers have seen the edit.
	warnings := slices.DeleteFunc(s.Notes, func(n report.Note) bool { return n.Moving })
	status := s.Subject().Status()
	status.QuorumSurvives = s.Subject().QuorumAsWanted()
	return status.Text("MACHINES", beforeAndAfter) + report.Lines(append(warnings, report.Warned(s.Forecast)...)) + "\n" + closing + "\n", nil
}

func beforeAndAfter(c report.Count) string {
	if c.Machines == c.Wanted {
		return fmt.Sprint(c.Wanted)
	}
	return fmt.Sprint(c.Machines, " -> ", c.Wanted)
}
