package commands

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/encode"
	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/survey"
)

// watchInterval is short beside the minutes that a machine takes.
const watchInterval = 2 * time.Second

// Status shows where Clusters' machines are and belong. It only reads.
type Status struct {
	// Without a Namespace it shows all of them, and without a Name every Cluster that uses faultline.
	Namespace, Name string
	Format          string
	Watch           bool
	// StuckAfter is how long a wait may last before it is called stuck. The default is 15 minutes.
	StuckAfter time.Duration
}

// Run prints the status. With Watch it prints it again whenever it changes, until ctx ends.
func (s Status) Run(ctx context.Context, c client.Reader, out, problems io.Writer) error {
	last, err := s.render(ctx, kube.Direct(c))
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, last); err != nil || !s.Watch {
		return err
	}
	err = wait.PollUntilContextCancel(ctx, watchInterval, false, func(ctx context.Context) (bool, error) {
		text, err := s.render(ctx, kube.Direct(c))
		switch {
		case ctx.Err() != nil:
			return true, ctx.Err()
		case apierrors.IsNotFound(err):
			return false, err
		case err != nil: // the API server may be restarting
			_, err = fmt.Fprintln(problems, "Error:", err)
		case text != last:
			last = text
			_, err = io.WriteString(out, map[string]string{"table": "\n" + time.Now().Format(time.TimeOnly) + "\n", "yaml": "---\n"}[s.Format]+text)
		}
		return false, err
	})
	if wait.Interrupted(err) {
		return nil
	}
	return err
}

func (s Status) render(ctx context.Context, r kube.Reader) (string, error) {
	statuses, err := s.read(ctx, r)
	if err != nil {
		return "", err
	}
	if s.Format != "table" {
		var out strings.Builder
		err := encode.To(&out, s.Format, map[string][]status.Status{"clusters": statuses})
		return out.String(), err
	}
	var texts []string
	for _, table := range statuses {
		texts = append(texts, table.Text("READY/WANTED", status.Count.Live)+status.Lines(table.Notes))
	}
	return cmp.Or(strings.Join(texts, "\n"), "No Cluster here uses faultline. Choose a namespace with -n, or all with -A.\n"), nil
}

func (s Status) read(ctx context.Context, r kube.Reader) ([]status.Status, error) {
	list := &clusterv1.ClusterList{Items: make([]clusterv1.Cluster, 1)}
	var err error
	if s.Name != "" {
		err = r.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Name}, &list.Items[0])
	} else {
		list.Items = nil
		err = r.List(ctx, list, client.InNamespace(s.Namespace))
	}
	if err != nil {
		return nil, explain(err)
	}
	statuses := []status.Status{}
	for i := range list.Items {
		cluster := &list.Items[i]
		found, err := survey.Take(ctx, r, cluster, cluster, entries.Patience(s.StuckAfter))
		switch {
		case err != nil:
			return nil, err
		case found.Review.Topology != nil:
			statuses = append(statuses, found.Status())
		case len(found.Notes) > 0:
			statuses = append(statuses, status.Status{Namespace: cluster.Namespace, Name: cluster.Name, Notes: found.Notes})
		case s.Name != "":
			return nil, notOurs(cluster)
		}
	}
	return statuses, nil
}

func explain(err error) error {
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("%w; check that the kubeconfig is the management cluster's", err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w; check its name, and its namespace (-n)", err)
	}
	return err
}

func notOurs(cluster *clusterv1.Cluster) error {
	if !cluster.DeletionTimestamp.IsZero() {
		return fmt.Errorf("the Cluster %s is being deleted", cluster.Name)
	}
	return fmt.Errorf("faultline does not place the Cluster %s; it needs a ClusterClass that exists and has faultline's patch, and a placement that fits its schema", cluster.Name)
}
