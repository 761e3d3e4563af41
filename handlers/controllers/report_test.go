package controllers_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// reporter is the controller over a Cluster with three members and a pool of two, all available.
type reporter struct {
	*admissiontest.World
	t          *testing.T
	controller reconcile.Reconciler
	registry   *prometheus.Registry
	writes     int
	// refused is an object of the kind that the API server refuses to write, if any.
	refused client.Object
	logged  []string
}

func newReporter(t *testing.T, members string) *reporter {
	r := &reporter{World: admissiontest.New(t, fixture.Class("Dev", "")), t: t}
	r.Apply(fixture.Cluster{Placement: "rebalanceControlPlane: false, labelNodes: true, failureDomains: [{name: a}, {name: b}, {name: c}], workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"})
	r.Settle(nil)
	r.AddControlPlane(members)
	r.Stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "controlplane.cluster.x-k8s.io", Kind: "KubeadmControlPlane", Name: "c"}
	require.NoError(t, r.Client.Create(t.Context(), r.Stored))
	kcp := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "c"}}
	kcp.Spec.Replicas, kcp.Status.UpToDateReplicas = new(int32(3)), new(int32(3))
	require.NoError(t, r.Client.Create(t.Context(), kcp))
	r.start("")
	return r
}

// start replaces the controller by a new one, which remembers nothing.
func (r *reporter) start(watchFilter string) {
	writer := interceptor.NewClient(r.Client, interceptor.Funcs{
		SubResourceApply: r.apply,
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return r.unlessRefused(o, func() error { return c.Create(ctx, o, options...) })
		},
		Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
			return r.unlessRefused(o, func() error { return c.Patch(ctx, o, patch, options...) })
		},
	})
	controller, gauges := controllers.NewClusterReconciler(kube.Direct(r.Client), kube.Direct(r.Client), writer, watchFilter)
	r.controller, r.registry = controller, prometheus.NewRegistry()
	r.registry.MustRegister(gauges)
}

func (r *reporter) unlessRefused(o client.Object, write func() error) error {
	if reflect.TypeOf(o) == reflect.TypeOf(r.refused) {
		return apierrors.NewForbidden(schema.GroupResource{}, o.GetName(), errors.New("a policy denies it"))
	}
	return write()
}

// reconcile runs the controller once, after a while.
func (r *reporter) reconcile(after time.Duration) error {
	<-time.After(after)
	logger := funcr.New(func(_, line string) { r.logged = append(r.logged, line) }, funcr.Options{})
	key := client.ObjectKeyFromObject(r.Stored)
	_, err := r.controller.Reconcile(log.IntoContext(r.t.Context(), logger), reconcile.Request{NamespacedName: key})
	return err
}

// apply keeps Cluster API's one condition, as the API server would.
func (r *reporter) apply(ctx context.Context, c client.Client, _ string, config runtime.ApplyConfiguration, _ ...client.SubResourceApplyOption) error {
	applied := &clusterv1.Cluster{}
	require.NoError(r.t, runtime.DefaultUnstructuredConverter.FromUnstructured(config.(runtime.Unstructured).UnstructuredContent(), applied))
	r.writes, r.Stored.Status.Conditions = r.writes+1, append(r.Stored.Status.Conditions[:1], applied.Status.Conditions...)
	conditions := r.Stored.Status.Conditions
	require.NoError(r.t, c.Get(ctx, client.ObjectKeyFromObject(r.Stored), r.Stored))
	r.Stored.Status.Conditions = conditions
	return c.Update(ctx, r.Stored)
}

// conditions reconciles after a while, and describes faultline's conditions.
func (r *reporter) conditions(after time.Duration) string {
	require.NoError(r.t, r.reconcile(after))
	var found []string
	for _, c := range r.Stored.Status.Conditions[1:] {
		found = append(found, fmt.Sprint(c.Status, "/", c.Reason))
	}
	return strings.Join(found, " ")
}

func (r *reporter) kill(name string) {
	m := &clusterv1.Machine{}
	require.NoError(r.t, r.Client.Get(r.t.Context(), client.ObjectKey{Namespace: "default", Name: name}, m))
	m.Status.Conditions = nil
	require.NoError(r.t, r.Client.Update(r.t.Context(), m))
}

func (r *reporter) series() (n int) {
	families, err := r.registry.Gather()
	require.NoError(r.t, err)
	for _, family := range families {
		n += len(family.GetMetric())
	}
	return n
}

func TestConditionsFollowTheMachinesAndAreWrittenOnlyThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReporter(t, "a b c")
		assert.Empty(t, r.conditions(0), "it has only just looked settled")
		assert.Equal(t, "True/Settled True/Resilient", r.conditions(time.Minute))
		r.conditions(time.Hour)
		assert.Equal(t, 1, r.writes)
		r.kill("c-p-a-0")
		assert.Equal(t, "False/Unavailable False/WorkersAtRisk", r.conditions(0))
		r.kill("cp-0")
		assert.Equal(t, "False/Unavailable False/QuorumAtRisk", r.conditions(0))

		assert.Equal(t, 2*5+2+1, r.series())
		require.NoError(t, r.Client.Delete(t.Context(), r.Stored))
		r.conditions(0)
		assert.Zero(t, r.series())
	})
}

func TestAControlPlaneThatMayNotMoveIsMisplacedAndNotStuck(t *testing.T) {
	assert.Equal(t, "False/Misplaced False/QuorumAtRisk", newReporter(t, "a a b").conditions(0))
}

func TestAClusterThatLeavesFaultlineLosesItsConditions(t *testing.T) {
	r := newReporter(t, "a a b")
	r.conditions(0)
	r.Stored.Spec.Topology.ClassRef.Name = "other"
	require.NoError(t, r.Client.Update(t.Context(), r.Stored))
	assert.Empty(t, r.conditions(0))
	assert.Zero(t, r.series())
}

func TestAWatchFilterLeavesOtherClustersAlone(t *testing.T) {
	r := newReporter(t, "a a b")
	r.start("blue")
	assert.Empty(t, r.conditions(0))
	assert.Zero(t, r.series())

	metav1.SetMetaDataLabel(&r.Stored.ObjectMeta, clusterv1.WatchLabel, "blue")
	require.NoError(t, r.Client.Update(t.Context(), r.Stored))
	assert.Equal(t, "False/Misplaced False/QuorumAtRisk", r.conditions(0))
}
