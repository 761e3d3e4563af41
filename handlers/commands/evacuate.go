package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Evacuate edits the evacuation annotations of a Cluster, or of a fleet.
type Evacuate struct {
	// Cluster has no Name for a fleet, and then no Namespace for all of them.
	Cluster client.ObjectKey
	// A fleet is All Clusters, or those that match the label Selector.
	All          bool
	Selector     string
	Domain       string
	Undo, DryRun bool
	// These are the evacuation's terms. Each stays as it is while it is nil. Keep is about the workers, and true at first.
	For                           *time.Duration
	Reason                        *string
	Keep, KeepControlPlane, Drain *bool
	// Wait follows the machines until they have moved. A Timeout of 0 is none.
	Wait       bool
	Timeout    time.Duration
	StuckAfter engine.StuckAfter
}

// Run makes the edit, and prints what will move.
func (e Evacuate) Run(ctx context.Context, c client.Client, out io.Writer) error {
	if err := e.check(); err != nil {
		return err
	}
	if e.Cluster.Name == "" {
		return e.runFleet(ctx, c, out)
	}
	var result string
	err := retryOnConflict(func() (err error) {
		result, err = e.editOne(ctx, c)
		return err
	})
	if err == nil {
		_, err = io.WriteString(out, result)
	}
	if err != nil || !e.Wait {
		return err
	}
	one := &outcome{cluster: e.Cluster, domains: e.domains()}
	if err = errors.Join(e.waitForMoves(ctx, c, out, []*outcome{one}), one.err); err != nil {
		return err
	}
	if len(one.staying) > 0 {
		return fmt.Errorf("%w: %s", ErrStaying, strings.Join(one.staying, "; "))
	}
	_, err = fmt.Fprintln(out, "Done.")
	return err
}

// ErrStaying says that an evacuation has done all that it can, and that Machines which were to leave the domain are still there.
var ErrStaying = errors.New("not all Machines could leave")

func (e Evacuate) check() error {
	wrongChoice := checkChoice(e.Cluster.Name, e.Selector, e.All, "by a name before the domain")
	hasTerms := e.For != nil || e.Reason != nil || e.Keep != nil || e.KeepControlPlane != nil || e.Drain != nil
	switch {
	case len(e.domains()) == 0:
		return errors.New("name the domain")
	case wrongChoice != nil:
		return wrongChoice
	case e.Undo && hasTerms:
		return errors.New("--undo ends the evacuation with all its terms; leave out --for, --reason, --drain, --keep and --keep-control-plane")
	case e.DryRun && e.Wait:
		return errors.New("--dry-run moves nothing, so there is nothing to wait for; leave out --wait")
	case e.For != nil && *e.For < 0:
		return errors.New("--for must not be negative; give a duration such as 2h, or 0 for an evacuation that lasts")
	}
	return nil
}

func (e Evacuate) domains() []string { return placement.ParseEvacuation(e.Domain) }

// editOne makes one attempt to edit a single Cluster, and returns the text to print.
func (e Evacuate) editOne(ctx context.Context, c client.Client) (string, error) {
	stored := &clusterv1.Cluster{}
	if err := c.Get(ctx, e.Cluster, stored); err != nil {
		return "", withAdvice(err)
	}
	edited, changed := e.edit(stored, e.domains(), time.Now())
	s, err := review.TakeSurvey(ctx, kube.Direct(c), edited, stored, e.StuckAfter)
	switch {
	case err != nil:
		return "", err
	case len(s.Refusals) > 0:
		return "", refusedArgument(s.Refusals)
	case s.State == nil:
		return "", whyNotManaged(ctx, c, stored)
	}
	if !changed {
		before := evacuation.Domains(stored)
		if errs := s.State.Layout.CheckEvacuable(slices.DeleteFunc(e.domains(), sets.New(before...).Has)); len(errs) > 0 {
			return "", refusedArgument(errs)
		}
		return refusal.Printable("Nothing changes. Evacuated domains: "+words.List(before)) + "\n", nil
	}
	if err := e.write(ctx, c, stored, edited); err != nil {
		return "", err
	}
	var stranded []status.Note
	if !e.Undo {
		findStranded(ctx, c, stranding{state: s.State, domains: e.domains(), notes: &stranded})
	}
	return e.forecast(s, stranded), nil
}

// refusedArgument names the command's argument where a refusal names the annotation, which the user has not typed.
func refusedArgument(errs field.ErrorList) error {
	for _, err := range errs {
		if strings.HasSuffix(err.Field, "["+api.EvacuateAnnotation+"]") {
			err.Field = "DOMAIN"
		}
	}
	return refusal.Error(errs)
}
