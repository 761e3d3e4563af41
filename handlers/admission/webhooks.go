package admission

import (
	"context"
	"net/http"

	"github.com/go-logr/logr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses,verbs=get;list;watch

// Webhooks admits Clusters.
type Webhooks struct {
	// Cached answers the usual reads. Live is asked only where a stale answer would do harm.
	Cached, Live client.Reader
}

// Register adds the webhooks to a server.
func (w Webhooks) Register(s webhook.Server) {
	s.Register("/mutate-cluster", &admission.Webhook{
		Handler:        admission.HandlerFunc(w.mutateCluster),
		LogConstructor: func(logr.Logger, *admission.Request) logr.Logger { return logr.Discard() },
	})
}

func (w Webhooks) mutateCluster(ctx context.Context, req admission.Request) admission.Response {
	cluster, class := &clusterv1.Cluster{}, &clusterv1.ClusterClass{}
	if err := utiljson.Unmarshal(req.Object.Raw, cluster); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if !cluster.Spec.Topology.IsDefined() {
		return admission.Allowed("")
	}
	if w.Cached.Get(ctx, cluster.GetClassKey(), class) != nil || !classes.UsesFaultline(class) {
		if err := w.Live.Get(ctx, cluster.GetClassKey(), class); client.IgnoreNotFound(err) != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
	}
	if !classes.UsesFaultline(class) {
		return admission.Allowed("")
	}
	before := *cluster.Spec.Topology.DeepCopy()
	if _, errs := topology.Prepare(cluster, class); len(errs) > 0 {
		return admission.Allowed("") // Cluster API's validation and the hooks refuse it
	}
	ops, err := topologyPatch(req.Object.Raw, before, cluster.Spec.Topology)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.Patched("", ops...)
}
