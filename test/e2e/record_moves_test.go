package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

// storedFormat names the folder of recordings of the last format that was released.
const storedFormat = "v2"

// A recordedMove is a Cluster, what the autoscaler makes of it, and an edit that starts a move.
type recordedMove struct {
	before, after scene.Cluster
	scaled        map[string]int
	// held are the entries that make no Machine, so that the move stops half way.
	held []string
	// image, unless empty, is the workers' next one.
	image string
	// status is what faultline says at the moment to record, where time or Machines must pass first.
	status string
	// then, unless nil, brings the Cluster from there to the moment to record.
	then func(*scene.Scene)
}

func recordedMoves() map[string]recordedMove {
	const slow = ", machineDeployment: {minReadySeconds: 3600}}"
	evacuated := func(c scene.Cluster) scene.Cluster {
		c.Annotations = "capi-faultline.github.io/evacuate: c"
		return c
	}
	fixed, auto := pools("{name: p, class: worker, replicas: 4}"), pools("{name: p, class: worker, autoscaling: {min: 1, max: 6}}")
	atRest := pools("{name: p, class: worker, replicas: 4}, {name: auto, class: worker, autoscaling: {min: 1, max: 7}}, {name: each, class: worker, replicasPerDomain: 1, failureDomains: [a, b]}")
	atRest.Workers = "{name: md, class: worker, replicas: 1, variables: {overrides: [{name: failureDomain, value: b}]}}"
	narrow := func(size string) scene.Cluster {
		return pools("{name: p, class: worker, failureDomains: [a, b], " + size + "}")
	}
	kept := fixed
	kept.Annotations = evacuated(fixed).Annotations + `, capi-faultline.github.io/evacuation-terms: '{"c":{"reason":"power cut","keep":true}}'`
	gated := scene.Gated("approval: Manual", "")
	return map[string]recordedMove{
		"kept-evacuation":       {before: fixed, after: kept, held: []string{"p-a"}},
		"spill":                 {before: narrow("replicas: 2"), after: spilling("c"), status: "has spilled"},
		"rollout":               {before: gated, after: gated, image: "12ms", status: "needs approval"},
		"at-rest":               {before: atRest, after: atRest, scaled: map[string]int{"auto-b": 2}},
		"fixed-evacuation":      {before: fixed, after: evacuated(fixed), held: []string{"p-a", "p-b"}},
		"fixed-new-domain":      {before: narrow("replicas: 4"), after: pools("{name: p, class: worker, replicas: 4, failureDomains: [a, b, c]" + slow)},
		"autoscaled-evacuation": {before: auto, after: evacuated(auto), scaled: map[string]int{"p-a": 1, "p-b": 1, "p-c": 2}, held: []string{"p-a", "p-b"}},
		"autoscaled-new-domain": {before: narrow("autoscaling: {min: 4, max: 6}"), after: pools("{name: p, class: worker, autoscaling: {min: 4, max: 6}" + slow)},
		"replaces-entry": {before: scene.Cluster{Placement: abc, Workers: "{name: old, class: worker, replicas: 2}"},
			after: pools("{name: p, class: worker, replicas: 2, replaces: old" + slow)},
		"replaces-pool": {before: narrow("replicas: 3"), after: pools("{name: q, class: worker, autoscaling: {min: 0, max: 6}, replaces: p" + slow)},
	}
}

// TestRecordMoves writes what the real managers have stored in the middle of each kind of move, for
// later releases to finish. A recording is never overwritten: it stands for the Clusters that users have.
func TestRecordMoves(t *testing.T) {
	t.Parallel()
	all := recordedMoves()
	maps.Copy(all, recordedRollouts())
	maps.Copy(all, recordedControlPlanes())
	for name, move := range all {
		path := filepath.Join(local.Root(), "handlers", "controllers", "testdata", storedFormat, name+".json")
		if _, err := os.Stat(path); err == nil {
			continue
		}
		require.True(t, recording, "%s is missing; run make record", path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scene.New(t, management)
			writeRecording(t, s, path, move.play(s))
		})
	}
}

func (m recordedMove) play(s *scene.Scene) *live.State {
	class := s.BreakableDevClass()
	if m.image != "" {
		class = s.ImageClass("11ms")
	}
	s.ApplyClass(class)
	s.Apply(m.before.String())
	for entry, replicas := range m.scaled {
		s.Run("scale", "machinedeployment", s.Rendered().Deployments[entry].Name, fmt.Sprint("--replicas=", replicas))
	}
	s.Settled()
	for _, entry := range m.held {
		s.Hold(entry)
	}
	s.Apply(m.after.String())
	if m.image != "" {
		s.ApplyClass(s.ImageClass(m.image))
	}
	s.Status(m.status)
	if m.then != nil {
		m.then(s)
		return s.State()
	}
	s.Rerendered("dev")
	return s.Await("the MachineDeployments that are not held to make their Machines", func(state *live.State) error {
		for entry, md := range state.Deployments {
			if !slices.Contains(m.held, entry) && len(state.Machines[entry]) != int(*md.Spec.Replicas) {
				return fmt.Errorf("%s has %d", entry, len(state.Machines[entry]))
			}
		}
		return state.Rendered()
	})
}

func writeRecording(t *testing.T, s *scene.Scene, path string, state *live.State) {
	var recorded struct {
		Cluster      clusterv1.Cluster                  `json:"cluster"`
		Deployments  []clusterv1.MachineDeployment      `json:"machineDeployments"`
		Machines     []clusterv1.Machine                `json:"machines"`
		Sets         []clusterv1.MachineSet             `json:"machineSets"`
		ControlPlane controlplanev1.KubeadmControlPlane `json:"controlPlane"`
		Members      []clusterv1.Machine                `json:"members"`
	}
	sets := &clusterv1.MachineSetList{}
	require.NoError(t, s.Client.List(t.Context(), sets, client.InNamespace(s.Namespace)))
	recorded.Cluster, recorded.Sets, recorded.ControlPlane, recorded.Members = state.Cluster, sets.Items, state.ControlPlane, state.Machines[cp]
	recorded.ControlPlane.ManagedFields = nil
	for i := range recorded.Sets {
		recorded.Sets[i].ManagedFields = nil
	}
	for i := range recorded.Members {
		recorded.Members[i].ManagedFields = nil
	}
	for _, entry := range slices.Sorted(maps.Keys(state.Deployments)) {
		md := state.Deployments[entry]
		md.ManagedFields = nil
		recorded.Deployments = append(recorded.Deployments, md)
		for _, m := range state.Machines[entry] {
			m.ManagedFields = nil
			recorded.Machines = append(recorded.Machines, m)
		}
	}
	data, err := json.Marshal(recorded)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, append(data, '\n'), 0o600))
}
