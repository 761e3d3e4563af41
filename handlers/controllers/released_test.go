package controllers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/testing/model"
)

// The recordings are what the real managers held under a release, at rest, half way through each kind of move, and in each stage of a turn.
func TestWhatAReleaseStoredIsFinished(t *testing.T) {
	const three = "p-a=1 p-b=1 p-c=1"
	ends := map[string]struct {
		available, losers string
		// waits is what status still says once all has happened that needs neither the user nor time.
		waits string
	}{
		"at-rest":               {"auto-a=0 auto-b=2 auto-c=0 each-a=1 each-b=1 md=1 p-a=1 p-b=1 p-c=2", "", ""},
		"fixed-evacuation":      {"p-a=2 p-b=2", "p-c p-c", ""},
		"fixed-new-domain":      {"p-a=1 p-b=2 p-c=1", "p-a", ""},
		"autoscaled-evacuation": {"p-a=2 p-b=2", "p-c p-c", ""},
		"autoscaled-new-domain": {"p-a=2 p-b=2 p-c=2", "", ""},
		"replaces-entry":        {"p-a=0 p-b=1 p-c=1", "old old", ""},
		"replaces-pool":         {"q-a=1 q-b=1 q-c=1", "p-a p-b p-b", ""},
		// Format 1 has none of these.
		"kept-evacuation": {"p-a=2 p-b=2 p-c=2", "", ""},
		"spill":           {"p-a=1 p-b=1 p-c=1", "p-a", ""},
		"rollout":         {"p-a=1 p-b=1 p-c=1 q-a=1 q-b=1 q-c=1", "p-b p-c q-b q-c", "needs approval to go on from a to b"},
		"gated-at-rest":   {three, "", ""},
		"storage-at-rest": {three, "", ""},
		"all-at-once":     {three, "p-a p-b p-c", ""},
		"own-on-delete":   {three, "p-a p-b p-c", "its machineDeletion is Manual"},
		"turn-rolling":    {three, "p-a p-b p-c", "needs approval to go on from b to a"},
		"turn-paused":     {three, "p-a p-b p-c", "the rollout is paused"},
		"turn-skipped":    {"p-a=1 p-c=2", "p-a p-b p-c", "needs approval to go on from b to a"},
		"turn-soaking":    {three, "p-a p-c", "b soaks until"},
		"turn-recovering": {three, "p-a p-c", "b soaks until"},
		"turn-in-upgrade": {three, "p-a p-c", "needs approval to go on from b to a"},
	}
	files, err := filepath.Glob("testdata/*/*.json")
	require.NoError(t, err)
	files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "control-plane") }) // its simulation finishes these
	const ofFormat1 = 7
	require.Len(t, files, ofFormat1+len(ends))
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		end := ends[filepath.Base(name)]
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Each seed is another order of events after the upgrade.
			for seed := range 10 {
				synctest.Test(t, func(t *testing.T) {
					var recording model.Recording
					require.NoError(t, json.Unmarshal(data, &recording))
					before := recording.Cluster.DeepCopy()
					w := model.Resume(t.Context(), wiring, recording)
					w.Do(fmt.Sprint("run ", seed, " ", 20*seed, " calm"))
					w.Do("settle")
					assert.Contains(t, w.Status(), end.waits)
					require.NoError(t, w.Finish())

					var losers []string
					for _, m := range recording.Machines {
						// A gate that closes gives up a Machine that is yet to join. Whether it does depends on the order of events.
						if slices.Contains(w.Deleted(), m.Name) && (m.Status.NodeRef.IsDefined() || !strings.Contains(name, "all-at-once") && !strings.Contains(name, "turn-")) {
							losers = append(losers, cluster.EntryOf(&m))
						}
					}
					assert.Equal(t, end.losers, strings.Join(losers, " "))
					for _, deleted := range w.Deleted() {
						assert.True(t, slices.ContainsFunc(recording.Machines, func(m clusterv1.Machine) bool { return m.Name == deleted }), "%s is made in vain", deleted)
					}
					assert.Equal(t, end.available, w.Available())
					if strings.HasSuffix(name, "/at-rest") {
						for i, e := range before.Spec.Topology.Workers.MachineDeployments {
							if strings.HasPrefix(e.Name, "auto-") {
								before.Spec.Topology.Workers.MachineDeployments[i].Deletion.Order = clusterv1.NewestMachineSetDeletionOrder
							}
						}
						assert.Equal(t, before.Spec.Topology.Workers, w.Stored().Spec.Topology.Workers, "only the autoscaled entries change, by their order of deletion")
						assert.Equal(t, before.Generation+1, w.Stored().Generation, "the spec is written once")
					}
				})
			}
		})
	}
}
