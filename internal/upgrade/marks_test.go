package upgrade_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/upgrade"
)

func TestTheUsersConcurrencyComesBack(t *testing.T) {
	const key = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation
	type marks = map[string]string
	raised := marks{key: "04", upgrade.OwnAnnotation: "3"}
	for name, test := range map[string]struct {
		stored, sent, want marks
		extra              int
	}{
		"raised from the default": {nil, nil, marks{key: "02", upgrade.OwnAnnotation: ""}, 1},
		"back to the default":     {marks{key: "02", upgrade.OwnAnnotation: ""}, marks{key: "02", upgrade.OwnAnnotation: ""}, marks{}, 0},
		"back to the user's":      {raised, raised, marks{key: "3"}, 0},
		"applied again":           {raised, marks{key: "3"}, raised, 1},
		"changed meanwhile":       {raised, marks{key: "4", upgrade.OwnAnnotation: "3"}, marks{key: "05", upgrade.OwnAnnotation: "4"}, 1},
		"removed meanwhile":       {raised, marks{upgrade.OwnAnnotation: "3"}, marks{}, 0},
		"an old copy":             {marks{key: "3"}, raised, marks{key: "3"}, 0},
		"no number":               {nil, marks{key: "many"}, marks{key: "many"}, 1},
	} {
		cluster, stored := &clusterv1.Cluster{}, &clusterv1.Cluster{}
		cluster.Annotations, stored.Annotations = maps.Clone(test.sent), test.stored
		upgrade.Store(cluster, stored, upgrade.Turns{Extra: test.extra})
		assert.Equal(t, test.want, cluster.Annotations, name)
	}
}
