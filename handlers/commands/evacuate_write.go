package commands

import (
	"context"
	"fmt"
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

	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/pkg/api"
)

// evacuator is the command's field manager. Flux leaves its fields alone, since the name does not begin with kubectl.
const evacuator = client.FieldOwner("faultline-evacuate")

// tries outlasts other evacuations, and Cluster API, which can add and remove an annotation over and over.
var tries = wait.Backoff{Steps: 25, Duration: 10 * time.Millisecond, Jitter: 5}

// again repeats a try while its patch's test fails, which the API server calls invalid.
func again(try func() error) (err error) {
	// OnError's own result is nil for a cancelled try.
	_ = retry.OnError(tries, apierrors.IsInvalid, func() error {
		err = try()
		return err
	})
	return err
}

// edit returns a Cluster with these domains evacuated, or no longer.
func (e Evacuate) edit(stored *clusterv1.Cluster, domains []string, now time.Time) (edited *clusterv1.Cluster, changed bool) {
	edited = stored.DeepCopy()
	after, terms := sets.New(evacuation.Domains(stored)...).Insert(domains...), evacuation.TermsOf(stored)
	for _, domain := range domains {
		term := e.amend(terms[domain], now)
		if delete(terms, domain); e.Undo {
			after.Delete(domain)
		} else if term != (evacuation.Term{}) {
			terms[domain] = term
		}
	}
	if changed = !slices.Equal(sets.List(after), evacuation.Domains(stored)); changed {
		evacuation.SetDomains(edited, sets.List(after))
	}
	if text := terms.String(); text != evacuation.TermsOf(stored).String() {
		metav1.SetMetaDataAnnotation(&edited.ObjectMeta, marks.Terms, text)
		changed = true
	}
	return edited, changed
}

func (e Evacuate) amend(term evacuation.Term, now time.Time) evacuation.Term {
	if e.For != nil {
		if term.Until = (time.Time{}); *e.For > 0 {
			term.Until = now.Add(*e.For).UTC().Round(time.Second)
		}
	}
	term.Reason, term.Keep = ptr.Deref(e.Reason, term.Reason), ptr.Deref(e.Keep, term.Keep)
	return term
}

func (e Evacuate) write(ctx context.Context, c client.Writer, stored, edited *clusterv1.Cluster) error {
	// A faultline that does not know the terms would delete what is to be kept. One that does also sets the conditions.
	if (ptr.Deref(e.Keep, false) || ptr.Deref(e.For, 0) > 0) && !conditions.Has(stored, status.Settled) {
		return fmt.Errorf("the Cluster has no %s condition, so the faultline that serves it may ignore --keep and --for; upgrade that, and check that it runs", status.Settled)
	}
	options := []client.PatchOption{evacuator}
	if e.DryRun {
		options = append(options, client.DryRunAll)
	}
	err := kube.SwapAnnotations(ctx, c, stored, edited, []string{api.EvacuateAnnotation, marks.Terms}, options...)
	if apierrors.IsInvalid(err) {
		return fmt.Errorf("the annotation was not written; if someone else was writing it too, run the command again: %w", err)
	}
	if err == nil && slices.Equal(evacuation.Domains(stored), evacuation.Domains(edited)) {
		return e.secure(ctx, c, stored)
	}
	return err
}

// secure makes an evacuation that kubectl has written outlast Flux. Writing the same value again would not change who owns it.
func (e Evacuate) secure(ctx context.Context, c client.Writer, stored *clusterv1.Cluster) error {
	if e.Undo || e.DryRun || !evacuation.ManagedByFlux(stored) {
		return nil
	}
	return kube.ShareAnnotation(ctx, c, stored, api.EvacuateAnnotation, evacuator)
}
