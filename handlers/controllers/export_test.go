package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/model"
)

// NewClusterReconciler returns the Cluster controller without a manager, and its gauges.
func NewClusterReconciler(cached, live kube.Reader, writer client.Client, watchFilter string) (reconcile.Reconciler, prometheus.Collector) {
	c := testClients(cached, live, writer)
	c.watchFilter = watchFilter
	r := newClusterReconciler(c, Options{MaxConcurrentRebalances: 1, StuckAfter: engine.DefaultStuckAfter})
	return r, r.gauges
}

func testClients(cached, live kube.Reader, writer client.Client) *clients {
	return &clients{cached: cached, live: live, writer: writer, events: newAnnouncer(&record.FakeRecorder{})}
}

// NewActors returns the Cluster controller without its reports, whose writes and timers would hide a wake-up that a move lacks, and the workload controller.
func NewActors(p model.Parts) (reconcile.ObjectReconciler[*clusterv1.Cluster], reconcile.Reconciler) {
	r := newClusterReconciler(testClients(p.Cached, p.Live, p.Writer), Options{MaxConcurrentRebalances: 1, StuckAfter: p.StuckAfter})
	r.requests.enqueue = p.EnqueueLook
	return actor{r}, workloadReconciler{writer: p.Writer, requests: r.requests, connect: p.Connect, slots: &slots{}}
}

type actor struct{ r clusterReconciler }

func (a actor) Reconcile(ctx context.Context, cluster *clusterv1.Cluster) (reconcile.Result, error) {
	s, err := review.TakeSurvey(ctx, a.r.cached, cluster, cluster, a.r.stuckAfter)
	if err != nil {
		return reconcile.Result{}, err
	}
	return a.r.act(ctx, cluster, s)
}

// NewClassReconciler returns the ClusterClass controller without a manager.
func NewClassReconciler(c client.Client) reconcile.ObjectReconciler[*clusterv1.ClusterClass] {
	return classReconciler{testClients(kube.Direct(c), kube.Direct(c), c)}
}
