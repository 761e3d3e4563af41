package controllers

import (
	"context"

	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/kube"
)

// fieldOwner is the manager of faultline's writes. The webhooks' match conditions name it too.
const fieldOwner = "faultline"

// Setup adds the controllers to a manager. cached must read from its cache.
func Setup(mgr manager.Manager, cached kube.Reader) error {
	clusters := &clusterReconciler{cached: cached, writer: client.WithFieldOwner(mgr.GetClient(), fieldOwner)}
	return builder.ControllerManagedBy(mgr).
		For(&clusterv1.Cluster{}).
		Watches(&clusterv1.ClusterClass{}, handler.EnqueueRequestsFromMapFunc(clusters.usersOf)).
		Watches(&clusterv1.MachineDeployment{}, handler.EnqueueRequestsFromMapFunc(clusterOf)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), clusters))
}

func clusterOf(_ context.Context, o client.Object) []reconcile.Request {
	if name := o.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: o.GetNamespace(), Name: name}}}
	}
	return nil
}

func (r *clusterReconciler) usersOf(ctx context.Context, class client.Object) []reconcile.Request {
	users, err := r.cached.Users(ctx, class.GetNamespace(), class.GetName())
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the Clusters of a ClusterClass", "ClusterClass", klog.KObj(class))
	}
	requests := make([]reconcile.Request, len(users))
	for i := range users {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&users[i])
	}
	return requests
}
