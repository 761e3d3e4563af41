package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/internal/encode"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Status shows where Clusters' machines are and belong. It only reads.
type Status struct {
	// Without a Namespace it shows all of them, and without a Name every Cluster that uses faultline and matches the label Selector.
	Namespace, Name, Selector string
	Format                    string
	Watch                     bool
	// Domain asks for what each Cluster loses if that failure domain goes.
	Domain string
	// Wait prints the status only once each Cluster's PlacementSettled condition is true. A Timeout of 0 is none.
	Wait       bool
	Timeout    time.Duration
	StuckAfter engine.StuckAfter

	// stranded spares the workload clusters a look at each poll of a watch.
	stranded *utilcache.Expiring
}

const noClusters = "No Cluster here uses faultline. Choose a namespace with -n, or all with -A.\n"

// Run prints the status. With Watch it prints it again whenever it changes, until ctx ends.
func (s Status) Run(ctx context.Context, c client.Reader, out, problems io.Writer) error {
	found, err := s.read(ctx, c)
	if err == nil && s.Wait {
		found, err = s.waitUntilSettled(ctx, c, found, problems)
	}
	if err != nil {
		return err
	}
	s.stranded = utilcache.NewExpiring()
	last, err := s.render(ctx, c, found)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, last); err != nil || !s.Watch {
		return err
	}
	return s.watch(ctx, c, last, out, problems)
}

func (s Status) watch(ctx context.Context, c client.Reader, last string, out, problems io.Writer) error {
	err := wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		var text string
		found, err := s.read(ctx, c)
		if err == nil {
			text, err = s.render(ctx, c, found)
		}
		switch {
		case ctx.Err() != nil:
			return true, ctx.Err()
		case apierrors.IsNotFound(err):
			return false, err
		case err != nil: // the API server may be restarting
			_, err = fmt.Fprintln(problems, "Error:", err)
		case text != last:
			last = text
			_, err = io.WriteString(out, s.separator()+text)
		}
		return false, err
	})
	if wait.Interrupted(err) {
		return nil
	}
	return err
}

// separator is printed before each update of a watch.
func (s Status) separator() string {
	switch s.Format {
	case "table":
		return "\n" + time.Now().Format(time.TimeOnly) + "\n"
	case "yaml":
		return "---\n"
	}
	return ""
}

// waitUntilSettled waits for the condition, and returns the Clusters as they then are.
func (s Status) waitUntilSettled(ctx context.Context, c client.Reader, found []clusterStatus, progress io.Writer) ([]clusterStatus, error) {
	if len(found) == 0 {
		return nil, errors.New("there is no Cluster to wait for; check -n, -A and -l")
	}
	err := await(ctx, s.Timeout, progress, func(ctx context.Context) (left []string, err error) {
		found, err = s.read(ctx, c)
		for _, f := range found {
			left = append(left, f.unsettled...)
		}
		return left, err
	})
	return found, err
}

// addStranded finds the Pods that cannot leave the Domain, or else the domains that have failed or are evacuated, and the silent Nodes.
func (s Status) addStranded(ctx context.Context, c client.Reader, found []clusterStatus) {
	const keptFor = 20 * time.Second
	var questions []stranding
	key := func(q stranding) string {
		return fmt.Sprint(client.ObjectKeyFromObject(q.state.Cluster), q.domains, q.searched())
	}
	for i, f := range found {
		if f.state == nil {
			continue
		}
		q := stranding{state: f.state, domains: []string{s.Domain}, alsoSilent: s.Domain == "", notes: &found[i].stranded}
		if s.Domain == "" {
			q.domains = slices.Concat(status.FailedDomains(f.state), f.state.Layout.Evacuated)
		}
		if notes, known := s.stranded.Get(key(q)); known {
			found[i].stranded = notes.([]status.Note)
		} else {
			questions = append(questions, q)
		}
	}
	findStranded(ctx, c, questions...)
	for _, q := range questions {
		s.stranded.Set(key(q), *q.notes, keptFor)
	}
}

func (s Status) render(ctx context.Context, c client.Reader, found []clusterStatus) (string, error) {
	s.addStranded(ctx, c, found)
	if s.Domain != "" {
		return s.renderLosses(found)
	}
	statuses, texts := []status.Status{}, []string{}
	for _, f := range found {
		f.table.Notes = append(f.table.Notes, f.stranded...)
		statuses, texts = append(statuses, f.table), append(texts, f.table.Text("READY/WANTED", status.Count.Live)+status.Lines(f.table.Notes))
	}
	return inFormat(s.Format, statuses, cmp.Or(strings.Join(texts, "\n"), noClusters))
}

func (s Status) renderLosses(found []clusterStatus) (string, error) {
	losses, known, stranded := []status.Loss{}, sets.New[string](), fleetLines{}
	for _, f := range found {
		loss := f.table.Loss(s.Domain)
		loss.Notes = f.stranded
		losses = append(losses, loss)
		stranded.add(client.ObjectKey{Namespace: loss.Namespace, Name: loss.Name}, nil, f.stranded)
		for _, d := range f.table.Domains {
			known.Insert(d.Name)
		}
	}
	if !known.Has(s.Domain) {
		return "", unknownDomainError(s.Domain, known)
	}
	return inFormat(s.Format, losses, status.LossTable(s.Domain, losses)+stranded.String())
}

// unknownDomainError keeps a misspelt domain from passing for one that nobody uses.
func unknownDomainError(name string, known sets.Set[string]) error {
	known.Delete("")
	if len(known) == 0 {
		return fmt.Errorf("none of these Clusters has the failure domain %s, or any other; check -n, -A and -l", name)
	}
	return fmt.Errorf("none of these Clusters has the failure domain %s; %s", name, words.OneOf(name, sets.List(known)))
}

func inFormat[T any](format string, clusters []T, table string) (string, error) {
	if format == "table" {
		return table, nil
	}
	var out strings.Builder
	err := encode.To(&out, format, map[string][]T{"clusters": clusters})
	return out.String(), err
}

// clusterStatus is one Cluster's status, with what keeps it from being settled.
type clusterStatus struct {
	table     status.Status
	unsettled []string
	// state is nil if the placement cannot be read.
	state    *cluster.State
	stranded []status.Note
}

func (s Status) read(ctx context.Context, c client.Reader) (found []clusterStatus, err error) {
	chosen := selection{Namespace: s.Namespace, Name: s.Name, Selector: s.Selector}
	clusters, err := chosen.list(ctx, c)
	if err != nil {
		return nil, err
	}
	r := chosen.reader(c)
	for i := range clusters {
		object := &clusters[i]
		taken, err := review.TakeSurvey(ctx, r, object, object, s.StuckAfter)
		if err != nil {
			return nil, err
		}
		table := status.Of(taken)
		table.Namespace, table.Name = object.Namespace, object.Name
		if now := meta.FindStatusCondition(status.Conditions(taken, table), api.SettledCondition); now != nil {
			found = append(found, clusterStatus{table: table, unsettled: whyUnsettled(object, *now), state: taken.State})
		} else if s.Name != "" {
			return nil, whyNotManaged(ctx, c, object)
		}
	}
	return found, nil
}

// whyUnsettled says why a Cluster is not settled. Both the stored condition and the one worked out now must be true.
// An evacuation of the control plane alone changes no generation, so nothing else shows that the stored one is out of date.
func whyUnsettled(object *clusterv1.Cluster, now metav1.Condition) (lines []string) {
	if now.Status != metav1.ConditionTrue {
		return prefixWithCluster(object, slices.Collect(strings.SplitSeq(now.Message, "\n")))
	}
	if !status.IsSettled(object) {
		return prefixWithCluster(object, []string{"waiting for faultline to set " + api.SettledCondition + ", which takes seconds unless it is down or the Cluster is paused"})
	}
	return nil
}

// prefixWithCluster puts a Cluster's name before lines.
func prefixWithCluster(object *clusterv1.Cluster, lines []string) []string {
	for i, line := range lines {
		lines[i] = client.ObjectKeyFromObject(object).String() + ": " + line
	}
	return lines
}
