package topology_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/internal/topology"
)

func TestAForeignClustersVariablesPlaceNothing(t *testing.T) {
	cluster := fixture.Cluster{Variables: "{name: failureDomain, value: a}", Workers: `{name: field, class: placed, failureDomain: c}, {name: class, class: placed},
		{name: override, class: worker, variables: {overrides: [{name: failureDomain, value: c}]}}`}.Object()
	domains := func(read *topology.Topology) (list []string) {
		for _, e := range read.Entries() {
			list = append(list, read.Domain(e))
		}
		return list
	}
	ours, errs := topology.Read(cluster, fixture.Class("Dev", ""))
	require.Empty(t, errs)
	assert.Equal(t, []string{"c", "a", "c"}, domains(ours))
	assert.Equal(t, []string{"c", "b", ""}, domains(topology.Foreign(cluster, fixture.Class("Dev", ""))))
}
