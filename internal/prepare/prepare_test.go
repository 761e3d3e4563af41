package prepare_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func prepared(t *testing.T, manifest fixture.Cluster, old *cluster.State) *cluster.State {
	class := fixture.Class("Dev", "")
	next, verdict := prepare.Write{Cluster: manifest.Object(), Family: classes.Family{Named: class, Base: class}, Old: old}.Prepare()
	require.Empty(t, verdict.Refusals)
	return next
}

func TestNoDomainsMinimumExceedsItsMaximum(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	var stored *cluster.State
	for range 200 {
		least, domains := random.Int32N(9), []string{"a, b", "b, c", "a, b, c", "a, b, c, d"}[random.IntN(4)]
		most := least + random.Int32N(3)
		stored = prepared(t, fixture.Cluster{Placement: fmt.Sprintf(
			"workerPools: [{name: p, class: worker, autoscaling: {min: %d, max: %d}, failureDomains: [%s]}]", least, most, domains)}, stored)
		var sum int32
		for _, e := range stored.Entries() {
			bounds := stored.Size(e).Bounds
			require.LessOrEqual(t, bounds.Min, bounds.Max, e.Name)
			sum += bounds.Max
		}
		require.Equal(t, most, sum)
	}
}
