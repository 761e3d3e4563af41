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

	"github.com/capi-faultline/faultline/internal/testing/model"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// The recordings are what the real managers held under a release, at rest and half way through each kind of move.
func TestWhatAReleaseStoredIsFinished(t *testing.T) {
	ends := map[string]struct{ available, losers string }{
		"at-rest":               {"auto-a=0 auto-b=2 auto-c=0 each-a=1 each-b=1 md=1 p-a=1 p-b=1 p-c=2", ""},
		"fixed-evacuation":      {"p-a=2 p-b=2", "p-c p-c"},
		"fixed-new-domain":      {"p-a=1 p-b=2 p-c=1", "p-a"},
		"autoscaled-evacuation": {"p-a=2 p-b=2", "p-c p-c"},
		"autoscaled-new-domain": {"p-a=2 p-b=2 p-c=2", ""},
		"replaces-entry":        {"p-a=0 p-b=1 p-c=1", "old old"},
		"replaces-pool":         {"q-a=1 q-b=1 q-c=1", "p-a p-b p-b"},
		// Format 1 has none of these.
		"kept-evacuation": {"p-a=2 p-b=2 p-c=2", ""},
		"spill":           {"p-a=1 p-b=1 p-c=1", "p-a"},
		"rollout":         {"p-a=1 p-b=1 p-c=1 q-a=1 q-b=1 q-c=1", "p-b p-c q-b q-c"},
	}
	files, err := filepath.Glob("testdata/*/*.json")
	require.NoError(t, err)
	const ofFormat1 = 7
	require.Len(t, files, ofFormat1+len(ends))
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		end := ends[filepath.Base(name)]
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		t.Run(name, func(t *testing.T) {
			// Each seed is another order of events after the upgrade.
			for seed := range 10 {
				synctest.Test(t, func(t *testing.T) {
					var recording model.Recording
					require.NoError(t, json.Unmarshal(data, &recording))
					before := recording.Cluster.DeepCopy()
					w := model.Resume(t.Context(), edges, recording)
					w.Do(fmt.Sprint("run ", seed, " ", 20*seed, " calm"))
					require.NoError(t, w.Finish())

					var losers []string
					for _, m := range recording.Machines {
						if slices.Contains(w.Deleted(), m.Name) {
							losers = append(losers, inventory.EntryOf(&m))
						}
					}
					assert.Equal(t, end.losers, strings.Join(losers, " "))
					assert.Len(t, w.Deleted(), len(losers), "no Machine is made in vain")
					assert.Equal(t, end.available, w.Available())
					if strings.HasSuffix(name, "at-rest") {
						assert.Equal(t, before.Generation, w.Stored().Generation, "nothing is written")
					}
				})
			}
		})
	}
}
