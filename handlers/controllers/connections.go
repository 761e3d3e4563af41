package controllers

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/workload"
)

// Access says which workload clusters faultline may read.
type Access struct {
	Enabled bool
	// Namespaces, if set, are those of the only Clusters whose kubeconfig Secrets it may get.
	Namespaces []string
}

func (a Access) covers(namespace string) bool {
	return a.Enabled && (len(a.Namespaces) == 0 || slices.Contains(a.Namespaces, namespace))
}

// workloadWorkers is how many workload clusters can be slow at once before another has to wait.
const workloadWorkers = 50

// setupWorkloads adds the workload controller, and the connections that it uses.
func (o Options) setupWorkloads(ctx context.Context, mgr manager.Manager, c *clients, asked *requests) error {
	options := o.forController()
	options.MaxConcurrentReconciles = workloadWorkers
	workloads := builder.ControllerManagedBy(mgr).Named("workloads").WatchesRawSource(asked).WithOptions(options)

	var connections clustercache.ClusterCache
	if o.Workloads.Enabled {
		var err error
		connections, err = clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
			SecretClient: workload.Secrets{Reader: mgr.GetAPIReader()},
			ClusterFilter: func(object *clusterv1.Cluster) bool {
				return workload.NeedsConnection(object) && object.DeletionTimestamp.IsZero() && o.Workloads.covers(object.Namespace) && c.isWatched(object)
			},
			Client: clustercache.ClientOptions{UserAgent: workload.UserAgent},
		}, controller.Options{MaxConcurrentReconciles: workloadWorkers})
		if err != nil {
			return err
		}
		workloads.WatchesRawSource(connections.GetClusterSource("workloads", func(_ context.Context, object client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: client.ObjectKeyFromObject(object)}}
		}))
	}
	connect := func(ctx context.Context, cluster client.ObjectKey) (client.Client, error) {
		if !o.Workloads.covers(cluster.Namespace) {
			return nil, workload.NoAccess
		}
		// The cached client would start an informer for each kind that it reads.
		uncached, err := connections.GetUncachedClient(ctx, cluster)
		if err != nil {
			return nil, workload.NotConnected
		}
		return uncached, nil
	}
	return workloads.Complete(workloadReconciler{writer: mgr.GetClient(), requests: asked, connect: connect, slots: &slots{}})
}
