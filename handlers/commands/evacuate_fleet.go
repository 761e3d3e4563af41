package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/selection"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/internal/words"
)

// writers is how many Clusters are written at once.
const writers = 8

// outcome is what has become of one Cluster.
type outcome struct {
	cluster client.ObjectKey
	// known are the Cluster's domains, and domains those of them that the command names. A Cluster that has none of those is skipped.
	known, domains []string
	changed        bool
	detail         string
	warnings       []string
	// waiting says that its machines have not finished moving.
	waiting bool
	err     error
}

// runFleet leaves each Cluster's verdict to admission, which has its Machines in a cache.
func (e Evacuate) runFleet(ctx context.Context, c client.Client, out io.Writer) error {
	clusters, err := e.selection().List(ctx, c)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(writers)
	outcomes, r, now := make([]*outcome, len(clusters)), kube.Snapshot(c), time.Now()
	for i := range clusters {
		o := &outcome{cluster: client.ObjectKeyFromObject(&clusters[i])}
		outcomes[i] = o
		group.Go(func() error {
			o.err = e.visit(ctx, c, r, &clusters[i], now, o)
			return nil
		})
	}
	_ = group.Wait() // each outcome has its own error

	text := warningLines(outcomes)
	if e.Wait {
		_, err = io.WriteString(out, text)
		err, text = errors.Join(err, e.follow(ctx, c, out, outcomes)), ""
	}
	if len(outcomes) > 0 {
		text += e.table(outcomes)
	}
	if e.DryRun {
		text += dryRun
	}
	_, written := io.WriteString(out, text)
	return errors.Join(err, written, e.verdict(outcomes))
}

func (e Evacuate) selection() selection.Clusters {
	return selection.Clusters{Namespace: e.Cluster.Namespace, Name: e.Cluster.Name, Selector: e.Selector}
}

// visit edits one Cluster of a fleet.
func (e Evacuate) visit(ctx context.Context, c client.Client, r kube.Reader, stored *clusterv1.Cluster, now time.Time, o *outcome) error {
	if !stored.DeletionTimestamp.IsZero() {
		o.detail = "it is being deleted"
		return nil
	}
	family, err := r.Family(ctx, stored.GetClassKey())
	if o.detail = "it has no ClusterClass with faultline's patch"; family.Named == nil {
		return err
	}
	t, errs := topology.Read(stored, family.Named)
	if t == nil {
		return refusal.Error(errs)
	}
	o.known = slices.Concat(t.Layout.KnownDomains(), t.Layout.Evacuated)
	o.domains = slices.DeleteFunc(e.domains(), func(domain string) bool { return !slices.Contains(o.known, domain) })
	if o.detail = "it does not have " + words.List(e.domains()); len(o.domains) == 0 {
		return nil
	}
	return again(func() error {
		if stored == nil {
			stored = &clusterv1.Cluster{}
			if err := c.Get(ctx, o.cluster, stored); err != nil {
				return err
			}
		}
		before := stored
		edited, changed := e.edit(before, o.domains, now)
		stored, o.changed, o.warnings, o.detail = nil, changed, nil, e.describe(edited, o.domains)
		if !changed {
			return e.secure(ctx, c, before)
		}
		return e.write(kube.CollectWarnings(ctx, &o.warnings), c, before, edited)
	})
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
	for _, o := range outcomes {
		result, detail := "unchanged", o.detail
		switch {
		case o.err != nil:
			result, detail = "FAILED", strings.ReplaceAll(o.err.Error(), "\n", "; ")
		case len(o.domains) == 0:
			result = "skipped"
		case o.waiting:
			result = "UNFINISHED"
		case e.Wait:
			result = "done"
		case o.changed && e.DryRun:
			result = "would change"
		case o.changed:
			result = "changed"
		}
		rows = append(rows, []string{o.cluster.Namespace, o.cluster.Name, result, detail})
	}
	return status.Table(rows)
}

// warningLines prints each of admission's warnings once, since a fleet's Clusters are much alike.
func warningLines(outcomes []*outcome) string {
	const maxNamed = 3
	warned := map[string][]string{}
	for _, o := range outcomes {
		for _, warning := range o.warnings {
			warned[warning] = append(warned[warning], o.cluster.String())
		}
	}
	var out strings.Builder
	for _, warning := range slices.Sorted(maps.Keys(warned)) {
		names := warned[warning]
		if len(names) > maxNamed {
			names = append(names[:maxNamed], fmt.Sprint("and ", len(names)-maxNamed, " more"))
		}
		fmt.Fprintf(&out, "Warning (%s): %s\n", words.List(names), refusal.Printable(warning))
	}
	return out.String()
}

// verdict fails a run in which a Cluster has failed, or a domain has matched none.
func (e Evacuate) verdict(outcomes []*outcome) error {
	failed, known := 0, sets.New[string]()
	for _, o := range outcomes {
		if known.Insert(o.known...); o.err != nil {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed; running the command again is safe", failed, words.Count(len(outcomes), "Cluster"))
	}
	if unknown := slices.DeleteFunc(e.domains(), known.Has); len(unknown) > 0 {
		return noDomain(unknown[0], known)
	}
	return nil
}
