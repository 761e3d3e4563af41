package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestHandWrittenEntriesBecomeAPool(t *testing.T) {
	scene.Extra(t, "TestTheGuides adopts hand-written entries too")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Placement: abc, Workers: `{name: old-a, class: worker, replicas: 1, failureDomain: a},
		{name: old-b, class: worker, replicas: 1, failureDomain: b}, {name: old-c, class: worker, replicas: 1, failureDomain: c}`}.String())
	before := s.Expect(scene.Layout{cp: "a", "old-a": "a", "old-b": "b", "old-c": "c"})
	s.Keep(3, "old-a", "old-b", "old-c", "p")

	refusal := s.Refused(pools("{name: p, class: worker, replicas: 3, replaces: old-a}").String())
	assert.Regexp(t, `(?s)add old-b to the pool's replaces.*add old-c to the pool's replaces`, refusal)
	assert.NotContains(t, refusal, "add old-a")
	assert.NotContains(t, s.Apply(pools(`{name: p, class: worker, replicas: 3, replaces: "old-a, old-b, old-c"}`).String()), "at once")
	s.AssertGone(before, s.Expect(scene.Layout{cp: "a", "p": "a b c"}), map[string]int{"old-a": 1, "old-b": 1, "old-c": 1})
}

func TestAFixedPoolBecomesAutoscaledOverMoreDomains(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(pools("{name: p, class: worker, replicas: 4, failureDomains: [b]}").String())
	before := s.Expect(scene.Layout{cp: "a", "p": "b b b b"})
	s.Keep(4, "p")
	s.Autoscaler("p", 4)
	s.Apply(pools("{name: p, class: worker, autoscaling: {min: 0, max: 4}, failureDomains: [a, b]}").String())
	s.AssertGone(before, s.Expect(scene.Layout{cp: "a", "p": "a a b b"}), map[string]int{"p-b": 2})
}

func TestAnAutoscaledPoolAtItsMaximumGainsADomain(t *testing.T) {
	scene.Extra(t, "TestAFixedPoolBecomesAutoscaledOverMoreDomains moves a pool at its maximum too")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(pools("{name: p, class: worker, autoscaling: {min: 2, max: 6}, failureDomains: [a, b]}").String())
	s.Autoscaler("p", 6)
	before := s.Expect(scene.Layout{cp: "a", "p": "a a a b b b"})
	s.Keep(6, "p")
	s.Apply(pools("{name: p, class: worker, autoscaling: {min: 2, max: 6}}").String())
	s.AssertGone(before, s.Expect(scene.Layout{cp: "a", "p": "a a b b c c"}), map[string]int{"p-a": 1, "p-b": 1})

	spread := s.State()
	s.CLI("evacuate", "c", "c")
	s.Expect(scene.Layout{cp: "a", "p": "a a a b b b c c"})
	s.CLI("evacuate", "c", "c", "--undo")
	assert.Equal(t, spread.Names(), s.Expect(scene.Layout{cp: "a", "p": "a a b b c c"}).Names())
}

func TestADomainDiesWhileItHasTheUpgradesTurn(t *testing.T) {
	scene.Extra(t, "it is slow, and the model and the tests of dead domains cover its parts")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.BreakableDevClass())
	cluster := scene.Cluster{Placement: "failureDomains: [{name: a, controlPlane: false}, {name: b}, {name: c, controlPlane: false}], workerPools: [{name: p, class: worker, replicas: 3}]"}
	s.Apply(cluster.String())
	s.Expect(scene.Layout{cp: "b", "p": "a b c"})

	cluster.Placement = strings.Replace(cluster.Placement, "name: a,", "name: a, "+scene.NeverStarts+",", 1)
	s.Apply(strings.Replace(cluster.String(), "v1.34.0", "v1.34.1", 1))
	s.Await("a to have the turn, and a Machine that does not come", func(state *live.State) error {
		if n := len(state.Machines["p-a"]); n < 2 {
			return fmt.Errorf("it has %d", n)
		}
		return nil
	})
	s.Kill("a")
	s.Keep(2, "p")
	s.CLI("evacuate", "c", "a", "--keep=false")
	after := s.Await("the pool to be outside a", func(state *live.State) error {
		if layout := state.Layout()["p"]; strings.Contains(layout, "a") || len(strings.Fields(layout)) != 3 {
			return fmt.Errorf("it is in %s", layout)
		}
		if value, raised := state.Cluster.Annotations[clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation]; raised {
			return fmt.Errorf("the upgrade's concurrency is still %s", value)
		}
		return state.Settled()
	})
	for _, machines := range after.Machines {
		for _, m := range machines {
			assert.Equal(t, "v1.34.1", m.Spec.Version, m.Name)
		}
	}
}
