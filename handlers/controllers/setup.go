package controllers

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	capilabels "sigs.k8s.io/cluster-api/util/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Options adapt the controllers.
type Options struct {
	// Concurrency is how many Clusters, and how many ClusterClasses, are reconciled at once.
	Concurrency int
	// MaxConcurrentRebalances is how many control planes are rebalanced at once.
	MaxConcurrentRebalances int
	StuckAfter              engine.StuckAfter
	// WatchFilter, if set, is the value of the watch-filter label that a Cluster or a ClusterClass must have to be reconciled.
	WatchFilter string
	Workloads   Access
}

// clients are what both controllers read and write with.
type clients struct {
	cached, live kube.Reader
	writer       client.Client
	events       announcer
	watchFilter  string
}

// isWatched looks only at the Cluster or the ClusterClass itself, since Cluster API does not copy the label to what it creates.
func (c *clients) isWatched(o client.Object) bool {
	return c.watchFilter == "" || capilabels.HasWatchLabel(o, c.watchFilter)
}

// Setup adds the controllers to a manager. cached must read from its cache.
func (o Options) Setup(ctx context.Context, mgr manager.Manager, cached kube.Reader) error {
	c := &clients{
		cached:      cached,
		live:        kube.Direct(mgr.GetAPIReader()),
		writer:      client.WithFieldOwner(mgr.GetClient(), marks.FieldManager),
		events:      newAnnouncer(mgr.GetEventRecorderFor(marks.FieldManager)),
		watchFilter: o.WatchFilter,
	}
	clusters, reconciler := builder.ControllerManagedBy(mgr), newClusterReconciler(c, o)
	ofCluster := handler.EnqueueRequestsFromMapFunc(reconciler.followers.andOwn)
	// Where kubeadm's provider is installed later, its control planes are still polled while they move.
	if _, err := mgr.GetRESTMapper().RESTMapping(cluster.Kubeadm.GroupKind(), cluster.Kubeadm.Version); err == nil {
		clusters.Watches(&controlplanev1.KubeadmControlPlane{}, ofCluster)
	} else if !meta.IsNoMatchError(err) {
		return err
	}
	return errors.Join(
		builder.ControllerManagedBy(mgr).
			For(&clusterv1.ClusterClass{}).
			Watches(&clusterv1.ClusterClass{}, handler.EnqueueRequestsFromMapFunc(basesOf)).
			WithOptions(o.forController()).
			Complete(reconcile.AsReconciler(c.writer, classReconciler{c})),
		clusters.For(&clusterv1.Cluster{}).
			WithEventFilter(predicate.Funcs{UpdateFunc: matters}).
			Watches(&clusterv1.ClusterClass{}, handler.EnqueueRequestsFromMapFunc(c.usersOf)).
			Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(reconciler.followers.of)).
			Watches(&clusterv1.MachineDeployment{}, ofCluster).
			Watches(&clusterv1.MachineSet{}, ofCluster).
			Watches(&clusterv1.Machine{}, ofCluster).
			WithOptions(o.forController()).
			Complete(reconciler),
		o.setupWorkloads(ctx, mgr, c, reconciler.requests),
		metrics.Registry.Register(reconciler.gauges),
	)
}

// forController keeps retries close together: what they wait for, such as a template, is not always watched.
func (o Options) forController() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: o.Concurrency,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 30*time.Second),
	}
}

// matters passes over the many updates to a status that change nothing on which a decision rests.
func matters(e event.UpdateEvent) bool {
	isResync := e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
	return isResync || !reflect.DeepEqual(withoutBookkeeping(e.ObjectOld), withoutBookkeeping(e.ObjectNew))
}

// withoutBookkeeping also drops the messages of faultline's own conditions. They can quote an error that differs with each
// attempt, and each report would then bring the next attempt at once.
func withoutBookkeeping(o client.Object) client.Object {
	o = o.DeepCopyObject().(client.Object)
	o.SetResourceVersion("")
	o.SetManagedFields(nil)
	if object, isCluster := o.(*clusterv1.Cluster); isCluster {
		for i, c := range object.Status.Conditions {
			if slices.Contains(api.Conditions, c.Type) {
				object.Status.Conditions[i].Message = ""
			}
		}
	}
	return o
}

func clusterOf(_ context.Context, o client.Object) []reconcile.Request {
	if name := o.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: name}}}
	}
	return nil
}

// basesOf goes by name, so that a base also hears of a ClusterClass that is in its way.
func basesOf(_ context.Context, class client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range classes.BaseNames(class.GetName()) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: class.GetNamespace(), Name: name}})
	}
	return requests
}

// usersOf includes the users of a derived class's base, which may be waiting to be routed to it.
func (c *clients) usersOf(ctx context.Context, class client.Object) []reconcile.Request {
	users, err := c.cached.Users(ctx, class.GetNamespace(), class.GetName(), class.GetLabels()[api.DerivedFromLabel])
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Clusters of a ClusterClass", "ClusterClass", klog.KObj(class))
	}
	requests := make([]reconcile.Request, len(users))
	for i := range users {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&users[i])
	}
	return requests
}
