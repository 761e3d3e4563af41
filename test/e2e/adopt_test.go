package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// TestTheGuides does the same with client-side apply.
func TestARunningClusterIsAdoptedEvacuatedAndEjected(t *testing.T) {
	scene.Extra(t, "TestTheGuides adopts, evacuates and ejects a Cluster too")
	t.Parallel()
	s := scene.New(t, management)
	s.Mode = scene.ServerSide
	class := s.DevClass(nil)
	s.ApplyClass(class)
	s.Apply(scene.Cluster{Workers: "{name: db-east, class: worker, replicas: 2, failureDomain: a}, {name: db-west, class: worker, replicas: 1, failureDomain: b}"}.String())
	before := s.Expect(scene.Layout{cp: "-", "db-east": "a a", "db-west": "b"})
	s.Keep(3, "db", "db-east", "db-west")
	rewrite := func(flag string) {
		t.Helper()
		manifest, code := s.Plan(class+"---\n"+s.Run("get", "cluster", "c", "-o", "yaml"), flag)
		require.Zero(t, code, manifest)
		s.Apply(manifest)
		s.Rerendered("dev")
	}

	rewrite("--adopt")
	s.AssertReplaced(before, s.Expect(scene.Layout{cp: "-", "db": "a a b"}))

	s.CLI("evacuate", "c", "b")
	s.AssertGone(before, s.Expect(scene.Layout{cp: "-", "db": "a a a b"}), map[string]int{})
	s.CLI("evacuate", "c", "b", "--undo")
	returned := s.Expect(scene.Layout{cp: "-", "db": "a a b"})
	assert.Equal(t, before.Names(), returned.Names())

	rewrite("--eject")
	s.AssertReplaced(returned, s.Expect(scene.Layout{cp: "-", "db-east": "a a", "db-west": "b"}))
}
