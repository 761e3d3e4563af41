package controlplane_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/api"
)

var now = time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)

// atRest is a healthy control plane with Machines in these domains, and a, b and c declared and published.
func atRest(t *testing.T, layout string) *controlplane.Situation {
	cluster := fixture.Cluster{Placement: "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]", Annotations: api.EvacuateAnnotation + ": d"}.Object()
	cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue}}
	for _, name := range []string{"c", "a", "b", "d"} {
		cluster.Status.FailureDomains = append(cluster.Status.FailureDomains, clusterv1.FailureDomain{Name: name, ControlPlane: new(name != "d")})
	}
	read, errs := topology.Read(cluster, fixture.Class("Dev", ""))
	require.Empty(t, errs)
	kcp := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Name: "kcp", Annotations: map[string]string{}}}
	kcp.Spec.Replicas, kcp.Status.UpToDateReplicas = new(int32(3)), new(int32(3))
	return &controlplane.Situation{Topology: read, Members: fixture.ControlPlane(layout), KCP: kcp, Now: now}
}

func TestARolloutStartsAndItsMarkGoes(t *testing.T) {
	d := atRest(t, "a b a").Decide()
	assert.Equal(t, []string{"2020-01-01 00:00:01", "a,b,c", "replacing 1 Machine to spread the control plane over a, b, c"},
		[]string{d.After.UTC().Format(time.DateTime), d.Mark, d.Notes[0].String()})

	s := atRest(t, "b a c")
	s.KCP.Annotations[api.RebalancingAnnotation] = d.Mark
	assert.Zero(t, s.Decide())
}

func TestWhatHoldsARolloutBack(t *testing.T) {
	type situation = *controlplane.Situation
	const waits, stuck = "the control plane will be spread over a, b, c once ", "the control plane is not spread over a, b, c, and "
	const cutoff = `{"rollout":{"after":"2020-01-01T00:02:01Z"}}`
	kill := func(members ...int) func(situation) {
		return func(s situation) {
			for _, i := range members {
				s.Members[i].Status.Conditions = nil
			}
		}
	}
	for _, test := range []struct {
		edit func(situation)
		want string
	}{
		{func(s situation) { s.Topology.Cluster.Spec.Paused = new(true) }, waits + "it is no longer paused"},
		{func(s situation) { s.KCP.Annotations[clusterv1.PausedAnnotation] = "" }, waits + "it is no longer paused"},
		{func(s situation) {
			s.Topology.Cluster.Status.FailureDomains = s.Topology.Cluster.Status.FailureDomains[1:]
		}, waits + "the provider's status.failureDomains agrees; it has a, b"},
		{func(s situation) {
			s.Topology.Cluster.Status.FailureDomains, s.Limits.Lagging = nil, "it never looks again"
		}, stuck + "the provider offers it none: it never looks again"},
		{func(s situation) { s.KCP.Spec.Replicas = new(int32(5)) }, waits + "it has finished scaling or rolling out"},
		{func(s situation) { s.KCP.Status.UpToDateReplicas = new(int32(2)) }, waits + "it has finished scaling or rolling out"},
		{func(s situation) { s.KCP.Generation++ }, waits + "it has finished scaling or rolling out"},
		{func(s situation) { s.Topology.Cluster.Generation++ }, waits + "Cluster API has reconciled the topology, with any upgrade"},
		{func(s situation) { s.KCP = nil }, waits + "its KubeadmControlPlane exists"},
		{func(s situation) { s.Now = s.Members[2].CreationTimestamp.Time }, waits + "its newest Machine is a second old"},
		{func(s situation) { s.KCP.Spec.Rollout.After.Time = now.Add(time.Hour) }, waits + "its rollout.after has come"},
		{kill(0), waits + "the Machine cp-0 is available"},
		{kill(2), stuck + "no Machine is added while cp-2 in the evacuated d is unavailable; unless a health check removes it, delete it; run: kubectl -n default delete machine cp-2"},
		{kill(1, 2), stuck + "most of its Machines are unavailable, so etcd may have lost its quorum; bring them back, or restore etcd, before deleting any"},
		{func(s situation) {
			s.Topology.Cluster.Spec.Topology.ControlPlane.Rollout.After.Time = now.AddDate(-5, 0, 0)
		}, stuck + "the topology has its own rollout.after; remove that, or move it on; " +
			`run: kubectl -n default patch cluster c --type=merge -p '{"spec":{"topology":{"controlPlane":` + cutoff + `}}}'`},
		{func(s situation) { s.Topology.Layout.RebalanceControlPlane = new(false) }, stuck + `rebalanceControlPlane is false; run: kubectl -n default patch kubeadmcontrolplane kcp --type=merge -p '{"spec":` + cutoff + `}'`},
		{func(s situation) { s.Topology.ClusterClass.Spec.ControlPlane.TemplateRef.Kind = "OtherTemplate" }, stuck + "faultline can roll only a KubeadmControlPlane; roll this one out by its own means"},
		{func(s situation) { s.Limits.Immobile = "it is bolted down" }, "the control-plane Machine cp-2 stays in the evacuated d: it is bolted down"},
		{func(s situation) { s.KCP.Annotations[api.RebalancingAnnotation] = "a,b,c" }, stuck + "a rollout for that did not help, so there will be no other; find out why new Machines " +
			"land elsewhere, then allow one more; run: kubectl -n default annotate kubeadmcontrolplane kcp capi-faultline.github.io/rebalancing-"},
		{func(s situation) {
			s.KCP.Annotations[api.RebalancingAnnotation], s.KCP.Spec.Rollout.After.Time = "a,b,c", now
		}, "the control plane is rolling out over a, b, c"},
		{func(s situation) {
			kill(1)(s)
			s.KCP.Annotations[api.RebalancingAnnotation], s.KCP.Spec.Rollout.After.Time = "a,b,c", now
		}, "the control plane's rollout waits for the Machine cp-1, which is not available; if the others are healthy, have it made again; run: kubectl -n default delete machine cp-1"},
	} {
		s := atRest(t, "a b d")
		test.edit(s)
		d := s.Decide()
		assert.Zero(t, d.After, test.want)
		assert.Equal(t, test.want, d.Notes[0].String())
	}
}
