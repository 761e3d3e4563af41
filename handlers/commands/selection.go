package commands

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/kube"
)

// selection is one Cluster by its name, or those that match a selector.
// With no namespace it covers all of them.
type selection struct{ Namespace, Name, Selector string }

// checkChoice refuses a command that selects its Clusters in no way, or in two.
func checkChoice(name, selector string, all bool, byName string) error {
	hasName, hasSelector := name != "", selector != ""
	if hasName && (hasSelector || all) || hasSelector && all || !hasName && !hasSelector && !all {
		return fmt.Errorf("choose the Clusters in one way: %s, with -l, or with --all", byName)
	}
	return nil
}

// list reads them.
func (s selection) list(ctx context.Context, c client.Reader) ([]clusterv1.Cluster, error) {
	if s.Name != "" {
		one := make([]clusterv1.Cluster, 1)
		return one, withAdvice(c.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Name}, &one[0]))
	}
	selector, err := labels.Parse(s.Selector)
	if err != nil {
		return nil, fmt.Errorf("-l takes a label selector, such as env=prod,tier!=test: %w", err)
	}
	list := &clusterv1.ClusterList{}
	err = c.List(ctx, list, client.InNamespace(s.Namespace), client.MatchingLabelsSelector{Selector: selector})
	return list.Items, withAdvice(err)
}

// reader returns the cheapest Reader for one pass over the selection.
func (s selection) reader(c client.Reader) kube.Reader {
	if s.Name != "" {
		return kube.Direct(c)
	}
	return kube.Snapshot(c)
}

// withAdvice adds the way out to an error from reading a Cluster.
func withAdvice(err error) error {
	switch {
	case meta.IsNoMatchError(err):
		return fmt.Errorf("%w; check that the kubeconfig is the management cluster's", err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w; check its name, and its namespace (-n)", err)
	}
	return err
}

// whyNotManaged says why faultline has nothing to tell of a Cluster.
func whyNotManaged(ctx context.Context, c client.Reader, cluster *clusterv1.Cluster) error {
	if !cluster.DeletionTimestamp.IsZero() {
		return fmt.Errorf("the Cluster %s is being deleted", cluster.Name)
	}
	key := cluster.GetClassKey()
	class, err := kube.Direct(c).Class(ctx, key.Namespace, key.Name)
	switch {
	case err != nil:
		return err
	case !cluster.Spec.Topology.IsDefined():
		return fmt.Errorf("the Cluster %s has no spec.topology, and faultline works only through a ClusterClass", cluster.Name)
	case class == nil:
		return fmt.Errorf("the ClusterClass %s of the Cluster %s does not exist; apply it", key, cluster.Name)
	case !classes.UsesFaultline(class):
		return fmt.Errorf("the ClusterClass %s of the Cluster %s lacks faultline's patch; add that, and then run faultline plan --adopt", key, cluster.Name)
	}
	return fmt.Errorf("faultline cannot read the Cluster %s; faultline status -n %s %[1]s says what to mend", cluster.Name, cluster.Namespace)
}
