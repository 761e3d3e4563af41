package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestEvacuationsAtTheSameTimeAllCount(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Mode = scene.ServerSide // so that the Cluster starts with no annotation
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}, {name: c, controlPlane: false}, {name: d, controlPlane: false}]"}.String())
	state := s.Settled()
	evacuated := func() string {
		return s.Run("get", "cluster", s.Name, "-o", `jsonpath={.metadata.annotations.capi-faultline\.github\.io/evacuate}`)
	}
	atOnce := func(flags ...string) string {
		var commands errgroup.Group
		for _, domain := range []string{"b", "c", "d"} {
			commands.Go(func() error {
				_, _, err := s.Command(t.Context(), "", append([]string{"evacuate", "-n", s.Namespace, s.Name, domain}, flags...)...)
				return err
			})
		}
		require.NoError(t, commands.Wait())
		return evacuated()
	}
	assert.Equal(t, "b,c,d", atOnce())

	// The patch is the topology controller's, when it has read the Cluster just before the evacuation.
	// The pause keeps the real one from removing its annotation first.
	s.Run("annotate", "cluster", s.Name, clusterv1.PausedAnnotation+"=", clusterv1.ClusterTopologyUpgradeStepAnnotation+"="+state.Cluster.Spec.Topology.Version)
	s.Run("patch", "cluster", s.Name, "--type=merge", "-p", `{"metadata":{"annotations":null}}`)
	assert.Equal(t, "b,c,d", evacuated())

	assert.Empty(t, atOnce("--undo"))
}
