package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

const pools = "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}, {name: auto, class: worker, autoscaling: {min: 2, max: 4}, failureDomains: [a, b]}"

// halfWay starts a rebalance, an evacuation of b and a replacement, and holds up the last two.
func halfWay(t *testing.T, s *scene.Scene, watch func()) (finish func() *live.State) {
	t.Helper()
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a, controlPlane: false}, {name: b}], " + pools + "]", Workers: "{name: old, class: worker, replicas: 1}"}.String())
	before := s.Expect(scene.Layout{cp: "b", "p": "a b", "auto": "a b", "old": "-"})
	watch()
	releases := []func(){s.Hold("p-a"), s.Hold("auto-a")}
	manifest := func(minReady int) string {
		return scene.Cluster{Annotations: `capi-faultline.github.io/evacuate: b, capi-faultline.github.io/evacuation-terms: '{"b": {"giveUpWorkers": true}}'`,
			Placement: "failureDomains: [{name: a}, {name: b}], " + pools +
				fmt.Sprintf(", {name: heir, class: worker, replicas: 1, replaces: old, machineDeployment: {minReadySeconds: %d}}]", minReady)}.String()
	}
	s.Apply(manifest(3600))
	s.Await("the control plane to surge", func(state *live.State) error {
		if state.Layout()[cp] == "b" {
			return errors.New("it has not")
		}
		return nil
	})
	return func() *live.State {
		t.Helper()
		for _, release := range releases {
			release()
		}
		s.Until("the manifest to be taken", func(context.Context) error {
			_, _, err := s.Try(manifest(0), "apply", "-f", "-")
			return err
		})
		after := s.Expect(scene.Layout{cp: "a", "p": "a a", "auto": "a a", "heir": "a"})
		assert.Equal(t, []string{"auto-b", cp, "old", "p-b"}, slices.Sorted(maps.Keys(before.Gone(after))))
		s.Unmarked()
		return after
	}
}

func TestMovesOutliveTheLeader(t *testing.T) {
	s := scene.New(t, management)
	finish := halfWay(t, s, func() {
		s.Keep(1, cp)
		s.Keep(2, "p")
		s.Keep(2, "auto")
		s.Keep(1, "old", "heir")
	})
	require.NoError(t, s.Faultline.KillLeader(t.Context()))
	before := finish()

	t.Log("a restart of every replica then replaces nothing")
	restart(t, s)
	s.Apply(scene.Cluster{Name: "witness", Placement: "failureDomains: [{name: a}]"}.String())
	s.Event("witness", "can cost etcd its quorum") // so the new leader is at work
	s.Rerendered("dev")
	s.AssertReplaced(before, s.Settled())
}

func TestMovesOutliveTheAPIServer(t *testing.T) {
	scene.Extra(t, "TestMovesOutliveTheLeader interrupts the same moves")
	s := scene.New(t, management)
	finish := halfWay(t, s, func() {})
	require.NoError(t, s.RestartAPIServer(t.Context()))
	// Until its watch of Machines is back, Cluster API takes a new one's infrastructure for an orphan, and deletes it.
	s.Pause("machine/" + s.State().Machines["p-b"][0].Name)()
	finish()
}
