package kube

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
)

// Snapshot returns a Reader for one pass over many Clusters. It reads each ClusterClass once, and each namespace's
// Machines once: the API server has no index of labels, so a list for each Cluster would scan them all each time.
func Snapshot(r client.Reader) Reader {
	reader := Direct(r)
	reader.snapshot = &snapshot{classes: map[client.ObjectKey]*clusterv1.ClusterClass{}, namespaces: map[string]map[string]cluster.Inventory{}}
	return reader
}

type snapshot struct {
	mu      sync.Mutex
	classes map[client.ObjectKey]*clusterv1.ClusterClass
	// namespaces holds the inventories by the Cluster's name.
	namespaces map[string]map[string]cluster.Inventory
}

// remember reads a key's value only the first time that it succeeds.
func remember[K comparable, V any](mu *sync.Mutex, known map[K]V, key K, read func() (V, error)) (V, error) {
	mu.Lock()
	defer mu.Unlock()
	if value, found := known[key]; found {
		return value, nil
	}
	value, err := read()
	if err == nil {
		known[key] = value
	}
	return value, err
}

// inventories reads those of all Clusters of a namespace.
func (r Reader) inventories(ctx context.Context, namespace string) (map[string]cluster.Inventory, error) {
	all := map[string]cluster.Inventory{}
	add := func(o runtime.Object) error {
		trim(o)
		name := o.(client.Object).GetLabels()[clusterv1.ClusterNameLabel]
		of := all[name]
		switch o := o.(type) {
		case *clusterv1.Machine:
			of.Machines = append(of.Machines, *o)
		case *clusterv1.MachineSet:
			of.Sets = append(of.Sets, *o)
		case *clusterv1.MachineDeployment:
			of.Deployments = append(of.Deployments, *o)
		}
		all[name] = of
		return nil
	}
	for _, kind := range []client.ObjectList{&clusterv1.MachineDeploymentList{}, &clusterv1.MachineSetList{}, &clusterv1.MachineList{}} {
		for next, more := "", true; more; more = next != "" {
			page := kind.DeepCopyObject().(client.ObjectList)
			if err := r.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next)); err != nil {
				return nil, err
			}
			if err := meta.EachListItem(page, add); err != nil {
				return nil, err
			}
			next = page.GetContinue()
		}
	}
	return all, nil
}
