package controllers

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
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

	"github.com/capi-faultline/faultline/handlers/controllers/gauges"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/pkg/api"
)

// clients are what the controllers read and write with.
type clients struct {
	cached, live kube.Reader
	writer       client.Client
	events       announcer
	fleet        *controlplane.Fleet
	patience     engine.StuckAfter
	gauges       gauges.Fleet
	// calm holds a calm for each Cluster that looks settled, by its key.
	calm sync.Map
	// recalled says that fleet knows of the replacements that an earlier leader began. recall guards it.
	recall   sync.Mutex
	recalled bool
}

// Options adapt the controllers. A field that is zero has its default.
type Options struct {
	// MaxConcurrentRebalances is how many control planes are rebalanced at once. The default is 10.
	MaxConcurrentRebalances int
	// StuckAfter is how long a wait may last before it is called stuck. The default is 15 minutes.
	StuckAfter time.Duration
}

// Setup adds the controllers to a manager. cached must read from its cache.
func (o Options) Setup(mgr manager.Manager, cached kube.Reader) error {
	c := &clients{
		cached:   cached,
		live:     kube.Direct(mgr.GetAPIReader()),
		writer:   client.WithFieldOwner(mgr.GetClient(), kube.FieldOwner),
		events:   newAnnouncer(mgr.GetEventRecorderFor(kube.FieldOwner)),
		fleet:    controlplane.NewFleet(cmp.Or(o.MaxConcurrentRebalances, controlplane.DefaultPlaces)),
		patience: engine.StuckAfter(o.StuckAfter),
	}
	clusters := builder.ControllerManagedBy(mgr)
	// Where kubeadm's provider is installed later, its control planes are still polled while they move.
	if _, err := mgr.GetRESTMapper().RESTMapping(controlplane.Kubeadm.GroupKind(), controlplane.Kubeadm.Version); err == nil {
		clusters.Watches(&controlplanev1.KubeadmControlPlane{}, handler.EnqueueRequestsFromMapFunc(clusterOf))
	} else if !meta.IsNoMatchError(err) {
		return err
	}
	return errors.Join(
		builder.ControllerManagedBy(mgr).
			For(&clusterv1.ClusterClass{}).
			Watches(&clusterv1.ClusterClass{}, handler.EnqueueRequestsFromMapFunc(basesOf)).
			WithOptions(options()).
			Complete(reconcile.AsReconciler(c.writer, classReconciler{c})),
		clusters.For(&clusterv1.Cluster{}).
			WithEventFilter(predicate.Funcs{UpdateFunc: changed}).
			Watches(&clusterv1.ClusterClass{}, handler.EnqueueRequestsFromMapFunc(c.usersOf)).
			Watches(&clusterv1.MachineDeployment{}, handler.EnqueueRequestsFromMapFunc(clusterOf)).
			Watches(&clusterv1.MachineSet{}, handler.EnqueueRequestsFromMapFunc(clusterOf)).
			Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(clusterOf)).
			WithOptions(options()).
			Complete(clusterReconciler{c}),
		metrics.Registry.Register(&c.gauges),
	)
}

// changed passes over the many updates to a status that leave all that is cached as it was.
func changed(e event.UpdateEvent) bool {
	old := e.ObjectOld.DeepCopyObject().(client.Object)
	resync := old.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
	old.SetResourceVersion(e.ObjectNew.GetResourceVersion())
	return resync || !reflect.DeepEqual(old, e.ObjectNew)
}

// options keep retries close together: what they wait for, such as a template, is not always watched.
func options() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 30*time.Second),
	}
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
