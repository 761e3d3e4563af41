package adopt_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/handlers/plan/adopt"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

func TestAPoolsWeightsGiveTheEntriesSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 100 {
		sizes, workers := map[string]int32{}, ""
		for _, domain := range []string{"a", "b", "c"} {
			sizes[domain] = random.Int32N(4) * (1 + random.Int32N(300))
			workers += fmt.Sprintf("{name: db-%s-0, class: worker, replicas: %d, failureDomain: %[1]s}, ", domain, sizes[domain])
		}
		read, _ := cluster.Read(fixture.Cluster{Workers: workers}.Object(), fixture.Class("Dev", ""))
		groups, _ := adopt.Groups(read)
		require.Len(t, groups, 1)
		p, weights := groups[0].Pool(read, []api.WorkerPool{{Name: "db-0"}}), map[string]int32{}
		for domain := range sizes {
			weights[domain] = placement.Weight(&p, domain, nil)
		}
		require.Equal(t, "db-0-2", p.Name)
		require.Equal(t, sizes, placement.SplitByWeight(*p.Replicas, weights, "", nil))
	}
}

func TestAPoolIsNamedAfterItsEntriesWithoutTheirDomains(t *testing.T) {
	for names, want := range map[[2]string]string{
		{"db-us-east-1a", "db-us-east-1b"}:         "db",
		{"us-east-1a-db-big", "us-east-1b-db-big"}: "db-big",
		{"db-one", "db-two"}:                       "db",
		{"us-east-1a", "us-east-1b"}:               "worker",
	} {
		workers := fmt.Sprintf("{name: %s, class: worker, replicas: 1, failureDomain: us-east-1a}, {name: %s, class: worker, replicas: 1, failureDomain: us-east-1b}", names[0], names[1])
		read, _ := cluster.Read(fixture.Cluster{Workers: workers}.Object(), fixture.Class("Dev", ""))
		groups, _ := adopt.Groups(read)
		require.Equal(t, want, groups[0].Pool(read, nil).Name, names)
	}
}

func TestEntriesThatDifferOnlyInTheImpliedOrderOfDeletionMakeOnePool(t *testing.T) {
	const newest = "deletion: {order: Newest}"
	for second, want := range map[string]string{"": "", newest: "Newest"} {
		workers := "{name: db-a, class: worker, replicas: 1, failureDomain: a, " + newest + "}, {name: db-b, class: worker, replicas: 1, failureDomain: b, " + second + "}"
		read, _ := cluster.Read(fixture.Cluster{Workers: workers}.Object(), fixture.Class("Dev", ""))
		groups, _ := adopt.Groups(read)
		require.Len(t, groups, 1)
		require.EqualValues(t, want, groups[0].Pool(read, nil).MachineDeployment.Deletion.Order)
	}
}
