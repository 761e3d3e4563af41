package review_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestNoDomainsMinimumExceedsItsMaximum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	reader := kube.Direct(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(fixture.Class("Dev", "")).Build())
	var stored *clusterv1.Cluster
	for range 200 {
		least, domains := random.Int32N(9), []string{"a, b", "b, c", "a, b, c", "a, b, c, d"}[random.IntN(4)]
		most := least + random.Int32N(3)
		manifest := fixture.Cluster{Placement: fmt.Sprintf(
			"workerPools: [{name: p, class: worker, autoscaling: {min: %d, max: %d}, failureDomains: [%s]}]", least, most, domains)}
		o, err := review.Run(t.Context(), reader, review.Request{Cluster: manifest.Object(), Stored: stored, Mode: review.Edit, Now: time.Now(), StuckAfter: engine.DefaultStuckAfter})
		require.NoError(t, err)
		require.Empty(t, o.Refusals)
		stored = o.Cluster
		var sum int32
		for _, e := range o.State.Entries() {
			bounds := o.State.Size(e).Bounds
			require.LessOrEqual(t, bounds.Min, bounds.Max, e.Name)
			sum += bounds.Max
		}
		require.Equal(t, most, sum)
	}
}
