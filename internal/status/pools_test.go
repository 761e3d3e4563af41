package status_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/internal/topology"
)

func TestEveryWaitTurnsStuckAndSaysWhatToDo(t *testing.T) {
	read, errs := topology.Read(fixture.Cluster{}.Object(), fixture.Class("Dev", ""))
	require.Empty(t, errs)
	since := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for awaited, wayOut := range map[pool.Awaited]string{
		pool.ClusterAPI: "describe cluster c", pool.Creation: "describe cluster c",
		pool.UserPause: "cluster.x-k8s.io/paused-", pool.UpgradeTurn: "evacuating", pool.DeferredUpgrade: "remove the annotation defer-upgrade",
		pool.Machines: "describe machinedeployment p-a", pool.Availability: "describe cluster c",
	} {
		subject := status.Subject{Topology: read, Pools: []prepare.Pool{{Name: "p", Step: pool.Result{
			Slots: []pool.Slot{{Entry: "p-a", Domain: "a", Phase: pool.Growing, Target: 2}, {Entry: "old", Phase: pool.Leaving}},
			Waits: []pool.Wait{{For: awaited, Entry: "p-a", Domain: "a", Machines: 2, Since: since}},
		}}}}
		assert.Contains(t, status.Lines(subject.Progress(since.Add(time.Minute))), "Moving: the pool p keeps old until it has 2 in a available\n", awaited)
		late := status.Lines(subject.Progress(since.Add(time.Hour)))
		assert.NotContains(t, late, "Moving", awaited)
		assert.Contains(t, late, "(since 2026-01-01T00:00:00Z)", awaited)
		assert.Contains(t, late, wayOut, awaited)
	}
}
