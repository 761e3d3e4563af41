package review_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestWhatEachModeMayChange(t *testing.T) {
	reader := kube.Direct(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(fixture.Class("Dev", "")).Build())
	run := func(cluster, stored *clusterv1.Cluster, mode review.Mode) *clusterv1.Cluster {
		before := cluster.DeepCopy()
		o, err := review.Run(t.Context(), reader, review.Request{Cluster: cluster, Stored: stored, Mode: mode, Now: time.Now(), StuckAfter: engine.DefaultStuckAfter})
		require.NoError(t, err)
		require.Empty(t, o.Refusals)
		require.Equal(t, before, cluster, "the request's Cluster")
		return o.Cluster
	}
	manifest := fixture.Cluster{Placement: "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a]}]"}.Object()
	assert.Empty(t, entries.Of(run(manifest, nil, review.Validate)))

	behind := run(manifest, nil, review.Edit)
	entries.Of(behind)[0].Replicas = new(int32(1))
	assert.Equal(t, behind, run(manifest, behind, review.Edit), "the manifest is the same, so the entries stay")
	assert.EqualValues(t, 2, *entries.Of(run(behind, behind, review.Advance))[0].Replicas)
}
