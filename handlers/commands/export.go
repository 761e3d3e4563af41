package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands/simplyblock"
	"github.com/capi-faultline/faultline/handlers/internal/encode"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// Simplyblock exports a workload cluster's storage groups. It only reads.
type Simplyblock struct {
	// Name is by default the StorageCluster's, and StorageCluster the only one in the namespace.
	Namespace, Name, StorageCluster string
	Selector                        string
	AllowRemoval                    bool
	Format                          string
}

// Run prints the StorageNodeSet to apply.
func (s Simplyblock) Run(ctx context.Context, c client.Reader, out io.Writer) error {
	set, err := s.nodeSet(ctx, c)
	if err != nil {
		return err
	}
	return encode.To(out, s.Format, set)
}

func (s Simplyblock) nodeSet(ctx context.Context, c client.Reader) (simplyblock.NodeSet, error) {
	selector, err := labels.Parse(s.Selector)
	if err != nil || selector.Empty() {
		return simplyblock.NodeSet{}, errors.Join(err, errors.New("choose the storage Nodes with -l, as in -l node-role.kubernetes.io/storage"))
	}
	nodes := &corev1.NodeList{}
	if err := c.List(ctx, nodes, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return simplyblock.NodeSet{}, err
	}
	export := simplyblock.Export{Nodes: nodes.Items, AllowRemoval: s.AllowRemoval}
	export.Cluster, err = s.cluster(ctx, c)
	if err != nil {
		return simplyblock.NodeSet{}, err
	}
	export.Name = cmp.Or(s.Name, export.Cluster.Metadata.Name)
	stored, err := list[simplyblock.NodeSet](ctx, c, simplyblock.NodeSetKind, s.Namespace)
	if err != nil {
		return simplyblock.NodeSet{}, err
	}
	for _, set := range stored {
		if set.Metadata.Name == export.Name {
			export.Existing = &set
		} else if s.Name == "" && set.Spec.ClusterName == export.Cluster.Metadata.Name {
			return simplyblock.NodeSet{}, fmt.Errorf("the StorageCluster already has the StorageNodeSet %s; say which to export with --name", set.Metadata.Name)
		}
	}
	set, errs := export.NodeSet()
	return set, refusal.Error(errs)
}

func (s Simplyblock) cluster(ctx context.Context, c client.Reader) (simplyblock.Cluster, error) {
	clusters, err := list[simplyblock.Cluster](ctx, c, simplyblock.ClusterKind, s.Namespace)
	if err != nil {
		return simplyblock.Cluster{}, err
	}
	takesTheOnlyOne := s.StorageCluster == "" && len(clusters) == 1
	var names []string
	for _, cluster := range clusters {
		if cluster.Metadata.Name == s.StorageCluster || takesTheOnlyOne {
			return cluster, nil
		}
		names = append(names, cluster.Metadata.Name)
	}
	return simplyblock.Cluster{}, fmt.Errorf("--storage-cluster must name a StorageCluster in the namespace %s (-n); %s", s.Namespace, words.OneOf(s.StorageCluster, names))
}

func list[T any](ctx context.Context, c client.Reader, kind schema.GroupVersionKind, namespace string) ([]T, error) {
	found := &unstructured.UnstructuredList{}
	found.SetGroupVersionKind(kind)
	if err := c.List(ctx, found, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing each %s; check that the kubeconfig is the workload cluster's and that simplyblock's operator is installed: %w", kind.Kind, err)
	}
	items := make([]T, len(found.Items))
	for i, item := range found.Items {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}
