package commands

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// conflictBackoff allows for many conflicting writes: other evacuations, and Cluster API,
// which can add and remove an annotation over and over.
var conflictBackoff = wait.Backoff{Steps: 25, Duration: 10 * time.Millisecond, Jitter: 5}

// retryOnConflict repeats a write while the test operation of its JSON patch fails, which the API server reports as Invalid.
func retryOnConflict(try func() error) (err error) {
	// OnError's own result is nil for a cancelled try.
	_ = retry.OnError(conflictBackoff, apierrors.IsInvalid, func() error {
		err = try()
		return err
	})
	return err
}

// edit returns a Cluster with these domains evacuated, or no longer.
func (e Evacuate) edit(stored *clusterv1.Cluster, domains []string, now time.Time) (edited *clusterv1.Cluster, changed bool) {
	edited = marks.Migrate(stored).DeepCopy()
	before := evacuation.TermsOf(edited)
	terms := maps.Clone(before)
	for _, domain := range domains {
		term, evacuated := terms[domain]
		if !evacuated || term.By == evacuation.ByFaultline {
			term.By = evacuation.ByHand
		}
		terms[domain] = e.applyFlags(term, now)
		if e.Undo {
			delete(terms, domain)
		}
	}
	// A write that lacks the terms would keep those that are stored.
	metav1.SetMetaDataAnnotation(&edited.ObjectMeta, marks.Terms, terms.String())
	evacuation.SetDomains(edited, slices.Sorted(maps.Keys(terms)))
	return edited, len(terms) != len(before) || terms.String() != before.String()
}

// applyFlags sets those of a term's fields that the command was given.
func (e Evacuate) applyFlags(term evacuation.Term, now time.Time) evacuation.Term {
	if e.For != nil {
		term.Until = time.Time{}
		if *e.For > 0 {
			term.Until = now.Add(*e.For).UTC().Round(time.Second)
		}
	}
	term.Reason, term.KeepControlPlane = ptr.Deref(e.Reason, term.Reason), ptr.Deref(e.KeepControlPlane, term.KeepControlPlane)
	term.GiveUpWorkers, term.Drain = !ptr.Deref(e.Keep, !term.GiveUpWorkers), ptr.Deref(e.Drain, term.Drain)
	return term
}

// write sends the terms, and leaves the list of domains to admission. Writing that would take it from a manifest's field manager, whose next
// apply would then conflict. The command writes it only to end a manifest's evacuation, or where faultline runs without its webhooks.
func (e Evacuate) write(ctx context.Context, c client.Writer, stored, edited *clusterv1.Cluster) error {
	if err := e.checkServer(stored); err != nil {
		return err
	}
	options := []client.PatchOption{client.FieldOwner(marks.Evacuator)}
	if e.DryRun {
		options = append(options, client.DryRunAll)
	}
	written, err := kube.SwapAnnotations(ctx, c, stored, edited, []string{marks.Terms}, options...)
	if err == nil && !e.DryRun {
		before, after := sets.New(evacuation.Domains(stored)...), sets.New(evacuation.Domains(edited)...)
		begun, ended := after.Difference(before), before.Difference(after)
		admitted := sets.New(evacuation.Domains(written)...)
		if wanted := admitted.Difference(ended).Union(begun); !wanted.Equal(admitted) {
			listed := written.DeepCopy()
			evacuation.SetDomains(listed, sets.List(wanted))
			_, err = kube.SwapAnnotations(ctx, c, written, listed, []string{api.EvacuateAnnotation}, options...)
		}
	}
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("the annotation was not written; if someone else was writing it too, run the command again: %w", err)
	}
	return err
}

// checkServer refuses to write terms that the faultline which serves a Cluster would misread.
func (e Evacuate) checkServer(stored *clusterv1.Cluster) error {
	hasPool := slices.ContainsFunc(entries.Of(stored), func(e entries.Entry) bool { return entries.Pool(e) != "" })
	switch {
	case hasPool && !metav1.HasAnnotation(stored.ObjectMeta, marks.Format):
		return errors.New("an earlier release of faultline has stored the Cluster, and would delete the workers that this command keeps; upgrade that, and check that it runs")
	case ptr.Deref(e.For, 0) > 0 && !conditions.Has(stored, api.SettledCondition):
		return fmt.Errorf("the Cluster has no %s condition, so no controller may be there to end the evacuation; leave out --for, or check that faultline runs", api.SettledCondition)
	}
	return nil
}
