package disaster

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// TestTheRunbook types each of its commands in turn, for a zone that has died.
func TestTheRunbook(t *testing.T) {
	const timeout = 15 * time.Second
	s := scene.In(t, management, "team").Of("shop")
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Name: s.Name, Labels: "env: prod", ControlPlane: 3,
		Placement: `failureDomains: [{name: zone-a}, {name: zone-b}, {name: zone-c}, {name: edge, controlPlane: false}],
			workerPools: [{name: db, class: worker, replicas: 3, failureDomains: [zone-a, zone-b, zone-c], machineDeployment: {` + scene.HealthCheck(timeout) + `}}]`,
		Workers: "{name: md, class: worker, replicas: 1, failureDomain: zone-b, " + scene.HealthCheck(timeout) + "}, " +
			"{name: alone, class: worker, replicas: 1, failureDomain: edge, " + scene.HealthCheck(timeout) + "}"}.String())
	const all = "zone-a zone-b zone-c"
	spread := scene.Layout{cp: all, "db": all, "md": "zone-b", "alone": "edge"}
	before := s.Expect(spread)
	s.Condition("PlacementSettled")
	assert.Regexp(t, `team +shop +survives +control plane: 1 of 3, pool db: 1 of 3, md md: ALL 1\n`, s.CLI("status", "--domain", "zone-b"))

	t.Log("with nobody awake, a single dead Machine is replaced, and those of the silent zone stay through a restart of faultline")
	s.Kill("zone-b")
	failed := time.Now()
	s.Event(s.Name, "no Node in zone-b has answered since")
	s.Kill("edge")
	s.Condition("PlacementSettled=false")
	assertScraped(t, s, `faultline_domain_silent{cluster_name="shop",cluster_namespace="team",domain="zone-b"} 1`)
	require.NoError(t, s.Faultline.Stop(t.Context()))
	s.Gone("machine/" + before.Machines["alone"][0].Name)
	require.NoError(t, s.Faultline.Start(t.Context()))
	s.Outlast(failed, 3*timeout)
	assert.Equal(t, map[string][]string{"alone": {before.Machines["alone"][0].Name}}, before.Gone(s.State()))
	originals := s.State().Workers()

	s.Terminal().Follow(scene.Page(t, "zone-down.md"), scene.After{
		"status -A -l env=prod": func(out string) { assert.Contains(t, out, "faultline evacuate -n team shop zone-b") },
		"zone-b --dry-run":      func(out string) { assert.Regexp(t, `team +shop +would change +2 +2 +1 `, out) },
		"--reason": func(string) {
			s.AwaitWholeEtcd("zone-b")
			assert.Subset(t, s.State().Workers(), originals)
			assert.Len(t, strings.Fields(s.State().Layout()["db"]), 4)
		},
		"--domain zone-a":  func(out string) { assert.Regexp(t, `team +shop +(LOST|survives) +control plane: \d of 3`, out) },
		"reason=Evacuated": func(out string) { assert.Contains(t, out, "with its workers kept: power cut") },
		"--keep=false": func(out string) {
			assert.Contains(t, out, "this edit deletes 1 Machine of the pool db at once: 1 in zone-b")
			assert.Contains(t, out, "the health check of the MachineDeployment md acts in zone-b again, and deletes 1 unavailable Machine")
		},
		"--for 1h": func(out string) {
			assert.Contains(t, out, "zone-b is evacuated until ")
			s.Revive("zone-b")
		},
		"--undo": func(string) {
			assert.Equal(t, spread, s.State().Layout())
			assert.Equal(t, originals, s.State().Workers())
		},
	})
}

func assertScraped(t *testing.T, s *scene.Scene, series string) {
	t.Helper()
	s.Until(series, func(ctx context.Context) error {
		metrics, err := s.Faultline.Scrape(ctx)
		if err == nil && !strings.Contains(metrics, series+"\n") {
			return errors.New("it is not among the metrics")
		}
		return err
	})
}
