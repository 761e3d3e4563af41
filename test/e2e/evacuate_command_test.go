package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestEvacuationsAtTheSameTimeAllCount(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Mode = scene.ServerSide // so that the Cluster starts with no annotation
	cluster := scene.Cluster{Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}, {name: c, controlPlane: false}, {name: d, controlPlane: false}]"}
	s.Apply(cluster.String())
	s.Settled()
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
	require.Equal(t, "b,c,d", atOnce())

	// The topology controller sends this when its cache shows one annotation, its own, and no evacuation yet.
	s.Run("patch", "cluster", s.Name, "--type=merge", "-p", `{"metadata":{"annotations":null}}`)
	assert.Equal(t, "b,c,d", evacuated(), "after Cluster API's wipe")
	s.Replace(cluster)
	assert.Equal(t, "b,c,d", evacuated(), "after kubectl replace")
	assert.Empty(t, atOnce("--undo"))

	t.Log("the command takes the annotation from no manifest, so a server-side apply does not conflict")
	cluster.Annotations = "capi-faultline.github.io/evacuate: c"
	s.Apply(cluster.String())
	s.CLI("evacuate", s.Name, "b")
	s.Apply(cluster.String())
	assert.Equal(t, "b,c", evacuated())
	s.CLI("evacuate", s.Name, "b", "--undo")
	cluster.Annotations = ""
	s.Apply(cluster.String())
	assert.Empty(t, evacuated())
}
