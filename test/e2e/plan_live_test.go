package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// foretold is what plan --live says of the watched Cluster.
type foretold struct {
	machines []string
	created  int
	code     int
}

func foretell(t *testing.T, s *scene.Scene, manifests string) (f foretold) {
	t.Helper()
	before := s.State().Cluster.Generation
	text, code := s.Plan(manifests, "--live", "--changed-only", "--detailed-exitcode", "-o", "json")
	require.NotEqual(t, 1, code, text)
	var plan struct {
		Clusters []struct {
			Incomplete bool
			Changes    []struct{ Machines []string }
		}
		Totals struct{ Created, Replaced, Deleted struct{ Least, Most int } }
	}
	require.NoError(t, json.NewDecoder(strings.NewReader(text)).Decode(&plan))
	for _, c := range plan.Clusters {
		assert.False(t, c.Incomplete, text)
		for _, change := range c.Changes {
			f.machines = append(f.machines, change.Machines...)
		}
	}
	totals := plan.Totals
	assert.Equal(t, len(f.machines), totals.Replaced.Least+totals.Deleted.Most, text)
	assert.Equal(t, before, s.State().Cluster.Generation, "a plan writes nothing")
	f.created, f.code = totals.Created.Most+totals.Replaced.Most, code
	return f
}

// assert compares the plan with the Machines that went and came.
func (f foretold) assert(t *testing.T, before, after *live.State) {
	t.Helper()
	flat := func(groups map[string][]string) []string {
		return slices.Concat(slices.Collect(maps.Values(groups))...)
	}
	assert.ElementsMatch(t, flat(before.Gone(after)), f.machines)
	assert.Len(t, flat(after.Gone(before)), f.created)
	assert.Equal(t, len(f.machines) > 0, f.code == 2)
}

func TestALivePlanNamesTheMachinesThatGo(t *testing.T) {
	t.Parallel()
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		s.ExtraUnder(scene.ClientSide)
		cluster := func(domains, autoscaled string) string {
			return scene.Cluster{Placement: "failureDomains: [" + domains + "], workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [b, c]}, " +
				"{name: auto, class: worker, autoscaling: {min: 2, max: 8}, failureDomains: [" + autoscaled + "]}]"}.String()
		}
		const inA, inB = "{name: a}, {name: b, controlPlane: false}, {name: c, controlPlane: false}", "{name: a, controlPlane: false}, {name: b}, {name: c, controlPlane: false}"
		s.ApplyClass(s.ImageClass("11ms"))
		s.Apply(cluster(inA, "a, b"))
		s.Settled()
		s.Autoscaler("auto", 4)
		s.CLI("evacuate", "c", "c", "--keep=false")
		state := s.Expect(scene.Layout{cp: "a", "p": "b b", "auto": "a a b b"})
		assert.Zero(t, foretell(t, s, s.ImageClass("11ms")+"---\n"+cluster(inA, "a, b")), "the files that were applied change nothing")

		t.Log("an edit to the ClusterClass reaches the evacuated Cluster, which is in no file")
		plan, before := foretell(t, s, s.ImageClass("12ms")), state
		assert.Len(t, plan.machines, 6)
		s.ApplyClass(s.ImageClass("12ms"))
		s.Rerendered("dev")
		state = s.Settled()
		plan.assert(t, before, state)

		t.Log("the control plane and the autoscaled pool leave a domain, under a ClusterClass that is in no file")
		plan, before = foretell(t, s, cluster(inB, "b, c")), state
		s.Apply(cluster(inB, "b, c"))
		plan.assert(t, before, s.Expect(scene.Layout{cp: "b", "p": "b b", "auto": "b b b b"}))
	})
}
