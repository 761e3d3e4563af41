package status_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestEveryWaitTurnsStuckAndSaysWhatToDo(t *testing.T) {
	read, errs := cluster.Read(fixture.Cluster{}.Object(), fixture.Class("Dev", ""))
	require.Empty(t, errs)
	read.Live.StuckAfter = engine.DefaultStuckAfter
	since := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for awaited, wayOut := range map[engine.Awaited]string{
		engine.ClusterAPI: "describe cluster c", engine.DeploymentCreation: "describe cluster c",
		engine.UserPause: "cluster.x-k8s.io/paused-", engine.UpgradeSlot: "evacuating", engine.DeferredUpgrade: "remove the annotation defer-upgrade",
		engine.MachineCreation: "describe machinedeployment p-a", engine.Availability: "describe cluster c",
	} {
		outcome := review.Outcome{Cluster: read.Cluster, State: read, Pools: []review.Pool{{Name: "p", Result: pool.Result{
			Entries: []pool.EntryState{{Name: "p-a", Domain: "a", Phase: pool.Growing, Target: 2}, {Name: "old", Phase: pool.Leaving}},
			Waits:   []engine.Wait{{For: awaited, Entry: "p-a", Domain: "a", Machines: 2, Since: since}},
		}}}}
		notesAfter := func(waited time.Duration) string {
			return status.Lines(status.Notes(review.Survey{Outcome: outcome, Now: since.Add(waited)}))
		}
		assert.Contains(t, notesAfter(time.Minute), "Moving: the pool p keeps old until it has 2 in a available\n", awaited)
		late := notesAfter(time.Hour)
		assert.NotContains(t, late, "Moving", awaited)
		assert.Contains(t, late, "(since 2026-01-01T00:00:00Z)", awaited)
		assert.Contains(t, late, wayOut, awaited)
	}
}
