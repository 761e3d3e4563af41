package status_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// The pipeline sees Clusters that nothing has validated yet, as the write and as what is stored.
func FuzzPipeline(f *testing.F) {
	const domains = "failureDomains: [{name: a}, {name: b}], "
	marked := func(mark string) string {
		return `{name: p-a, class: worker, failureDomain: a, metadata: {labels: {capi-faultline.github.io/pool: p}, annotations: {capi-faultline.github.io/failure-domain-from: pool,
			cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "-9", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2147483647",
			capi-faultline.github.io/move: '` + mark + `'}}}`
	}
	var seeds [][]byte
	for _, c := range []fixture.Cluster{
		{ControlPlane: -1, Placement: domains},
		{ControlPlane: math.MaxInt32, Placement: domains + "workerPools: [{name: p, class: worker, replicas: 100000, replaces: 'md,,p'}]"},
		{Workers: "{name: md, class: worker, replicas: 2147483647}, {name: md, class: placed, replicas: -2147483648}", Placement: domains},
		{Annotations: "capi-faultline.github.io/evacuate: 'a,b,,x'", Placement: "workerPools: [{name: p, class: worker, replicasPerDomain: 1}, {name: q, class: worker, replicas: 1, failureDomains: [a]}]"},
		{Workers: marked(`{"phase":"Surplus","target":-4,"size":2147483647}`), Placement: domains + "workerPools: [{name: p, class: worker, autoscaling: {min: 0, max: 9}}]"},
		{Workers: marked(`[`), Annotations: "capi-faultline.github.io/own-upgrade-concurrency: x", Placement: "workerPools: 7"},
	} {
		data, err := json.Marshal(c.Object())
		require.NoError(f, err)
		seeds = append(seeds, data)
	}
	for _, written := range seeds {
		for _, stored := range seeds {
			f.Add(written, stored)
		}
	}
	builder := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(fixture.Class("Dev", ""))
	for _, m := range fixture.ControlPlane("a b -") {
		builder.WithObjects(m)
	}
	for _, name := range []string{"md", "p-a"} {
		meta := metav1.ObjectMeta{Namespace: "default", Name: name, Labels: labels.Set{clusterv1.ClusterNameLabel: "c", clusterv1.ClusterTopologyMachineDeploymentNameLabel: name}}
		builder.WithObjects(&clusterv1.MachineDeployment{ObjectMeta: meta, Spec: clusterv1.MachineDeploymentSpec{Replicas: new(int32(1))}}, fixture.Machine(meta, "a"))
	}
	reader := kube.Direct(builder.Build())
	f.Fuzz(func(t *testing.T, written, stored []byte) {
		cluster, old := &clusterv1.Cluster{}, &clusterv1.Cluster{}
		if json.Unmarshal(written, cluster) != nil || json.Unmarshal(stored, old) != nil {
			return // the API server decodes them first
		}
		cluster.Namespace, cluster.Name, old.Namespace, old.Name = "default", "c", "default", "c"
		s, err := review.TakeSurvey(t.Context(), reader, cluster, old, engine.DefaultStuckAfter)
		require.NoError(t, err)
		if s.State == nil {
			return
		}
		table := status.Of(s)
		text := strings.ReplaceAll(table.Text("", status.Count.Live)+status.Lines(table.Notes), "\n", "")
		require.Equal(t, refusal.Printable(text), text)
	})
}
