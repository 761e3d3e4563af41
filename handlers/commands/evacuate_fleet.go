package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
)

// maxConcurrentWrites is how many Clusters are written at once.
const maxConcurrentWrites = 8

// outcome is what has become of one Cluster.
type outcome struct {
	cluster client.ObjectKey
	// known are the Cluster's domains, and domains those of them that the command names. A Cluster that has none of those is skipped.
	known, domains []string
	changed        bool
	detail         string
	warnings       []string
	// state is the Cluster as it was listed, and stranded names the Pods that cannot leave its domains.
	state    *cluster.State
	stranded []status.Note
	// waiting says that its machines have not finished moving.
	waiting bool
	// staying says which Machines remain in the domains, although they were to leave.
	staying []string
	// forecast is a dry run's.
	forecast totals
	err      error
}

// runFleet edits many Clusters. It does not review a write itself, since admission does, and has the Machines in a cache.
func (e Evacuate) runFleet(ctx context.Context, c client.Client, out io.Writer) error {
	clusters, err := e.selection().list(ctx, c)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(maxConcurrentWrites)
	outcomes, r, now := make([]*outcome, len(clusters)), kube.Snapshot(c), time.Now()
	for i := range clusters {
		o := &outcome{cluster: client.ObjectKeyFromObject(&clusters[i])}
		outcomes[i] = o
		group.Go(func() error {
			o.err = e.editInFleet(ctx, c, r, &clusters[i], now, o)
			return nil
		})
	}
	_ = group.Wait() // each outcome has its own error

	// The workload clusters are read only after every write, since an evacuation never waits for one.
	if !e.Undo {
		err = findStrandedInFleet(ctx, c, r, outcomes)
	}
	warnings := fleetLines{}
	for _, o := range outcomes {
		warnings.add(o.cluster, o.warnings, o.stranded)
	}

	text := warnings.String()
	if e.Wait {
		_, writeErr := io.WriteString(out, text)
		text = ""
		err = errors.Join(err, writeErr, e.waitForMoves(ctx, c, out, outcomes))
	}
	if len(outcomes) > 0 {
		text += e.table(outcomes)
	}
	if e.DryRun {
		text += dryRun
	}
	_, writeErr := io.WriteString(out, text)
	return errors.Join(err, writeErr, e.fleetError(outcomes))
}

// findStrandedInFleet is for the Clusters that have been evacuated.
func findStrandedInFleet(ctx context.Context, c client.Reader, r kube.Reader, outcomes []*outcome) (err error) {
	var questions []stranding
	for _, o := range outcomes {
		if o.err != nil || len(o.domains) == 0 {
			continue
		}
		if o.state.Live.Inventory, err = r.Inventory(ctx, o.state.Cluster); err != nil {
			return fmt.Errorf("the Machines cannot be read, so it is not known which Pods cannot leave: %w", err)
		}
		questions = append(questions, stranding{state: o.state, domains: o.domains, notes: &o.stranded})
	}
	findStranded(ctx, c, questions...)
	return nil
}

func (e Evacuate) selection() selection {
	return selection{Namespace: e.Cluster.Namespace, Name: e.Cluster.Name, Selector: e.Selector}
}

// editInFleet edits one Cluster of a fleet.
func (e Evacuate) editInFleet(ctx context.Context, c client.Client, r kube.Reader, stored *clusterv1.Cluster, now time.Time, o *outcome) error {
	if !stored.DeletionTimestamp.IsZero() {
		o.detail = "it is being deleted"
		return nil
	}
	family, err := r.Family(ctx, stored.GetClassKey())
	if family.Named == nil {
		o.detail = "it has no ClusterClass with faultline's patch"
		return errors.Join(err, e.findUndeclared(ctx, r, stored, o))
	}
	t, errs := cluster.Read(stored, family.Named)
	if t == nil {
		return refusal.Error(errs)
	}
	o.state, o.known = t, slices.Concat(t.Layout.KnownDomains(), t.Layout.Evacuated)
	o.domains = slices.DeleteFunc(e.domains(), func(domain string) bool { return !slices.Contains(o.known, domain) })
	if len(o.domains) == 0 {
		o.detail = "it does not have " + words.List(e.domains())
		return e.findUndeclared(ctx, r, stored, o)
	}
	return retryOnConflict(func() error {
		// The first attempt uses the Cluster from the list, and each later one reads it again.
		if stored == nil {
			stored = &clusterv1.Cluster{}
			if err := c.Get(ctx, o.cluster, stored); err != nil {
				return err
			}
		}
		before := stored
		stored = nil
		edited, changed := e.edit(before, o.domains, now)
		o.changed, o.warnings, o.detail = changed, nil, e.describe(edited, o.domains)
		if e.DryRun {
			s, err := review.TakeSurvey(ctx, r, edited, before, e.StuckAfter)
			if err != nil {
				return err
			}
			o.forecast = totalsOf(s, o.domains)
		}
		if !changed {
			return nil
		}
		return e.write(kube.CollectWarnings(ctx, &o.warnings), c, before, edited)
	})
}

// findUndeclared looks for Machines in a domain that a Cluster does not declare, as when its provider chooses their domains.
func (e Evacuate) findUndeclared(ctx context.Context, r kube.Reader, cluster *clusterv1.Cluster, o *outcome) error {
	if e.Undo {
		return nil
	}
	live, err := r.Inventory(ctx, cluster)
	for _, domain := range e.domains() {
		if n := live.CountIn(domain); n > 0 {
			o.known = append(o.known, domain)
			o.staying = append(o.staying, fmt.Sprintf("%s has %s, which faultline cannot move, since no placement declares that domain", domain, words.Count(n, "Machine")))
		}
	}
	return err
}

// describe words how these domains stand in a Cluster.
func (e Evacuate) describe(cluster *clusterv1.Cluster, domains []string) string {
	var parts []string
	for _, domain := range domains {
		if e.Undo {
			parts = append(parts, domain+" is not evacuated")
		} else {
			parts = append(parts, domain+" is "+status.Terms(evacuation.TermsOf(cluster)[domain]))
		}
	}
	if annotations.IsPaused(cluster, cluster) {
		parts = append(parts, "nothing moves while the Cluster is paused")
	}
	return strings.Join(parts, "; ")
}

func (e Evacuate) table(outcomes []*outcome) string {
	rows := [][]string{{"NAMESPACE", "NAME", "RESULT", "DETAIL"}}
	if e.DryRun {
		rows[0] = slices.Insert(rows[0], 3, "MADE", "KEPT", "DELETED")
	}
	var total totals
	for _, o := range outcomes {
		result, detail := "unchanged", o.detail
		switch {
		case o.err != nil:
			result, detail = "FAILED", strings.ReplaceAll(o.err.Error(), "\n", "; ")
		case o.waiting:
			result = "UNFINISHED"
		case len(o.staying) > 0:
			result, detail = "STAYS", strings.Join(o.staying, "; ")
		case len(o.domains) == 0:
			result = "skipped"
		case len(o.forecast.stuck) > 0:
			result, detail = "would be STUCK", strings.Join(o.forecast.stuck, "; ")
		case e.Wait:
			result = "done"
		case o.changed && e.DryRun:
			result = "would change"
		case o.changed:
			result = "changed"
		}
		row := []string{o.cluster.Namespace, o.cluster.Name, result, detail}
		if e.DryRun {
			row = slices.Insert(row, 3, o.forecast.cells()...)
			total.made, total.kept, total.deleted = total.made+o.forecast.made, total.kept+o.forecast.kept, total.deleted+o.forecast.deleted
		}
		rows = append(rows, row)
	}
	if e.DryRun {
		rows = append(rows, append([]string{"", "", "in all"}, append(total.cells(), "")...))
	}
	return status.Table(rows)
}

// fleetError fails a run in which a Cluster has failed, a domain has matched none, or Machines stay that were to leave.
func (e Evacuate) fleetError(outcomes []*outcome) error {
	failed, staying, known := 0, 0, sets.New[string]()
	for _, o := range outcomes {
		known.Insert(o.known...)
		if o.err != nil {
			failed++
		} else if len(o.staying) > 0 && !o.waiting {
			staying++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed; running the command again is safe", failed, words.Count(len(outcomes), "Cluster"))
	}
	if unknown := slices.DeleteFunc(e.domains(), known.Has); len(unknown) > 0 {
		return unknownDomainError(unknown[0], known)
	}
	if staying > 0 && !e.DryRun {
		return fmt.Errorf("%w, in %d of %s", ErrStaying, staying, words.Count(len(outcomes), "Cluster"))
	}
	return nil
}
