package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestARolloutKeepsItsOrderThroughRestartsAndApplies(t *testing.T) {
	scene.Extra(t, "the database's test restarts faultline in a rollout too")
	s, cluster := scene.New(t, management), scene.Gated("order: [c, a]", "").String()
	s.ApplyClass(s.ImageClass("11ms"))
	s.Apply(cluster)
	before := s.Expect(scene.GatedLayout)
	journal := s.Journal()
	s.Keep(3, "p")
	s.Keep(3, "q")

	s.ApplyClass(s.ImageClass("3s"))
	for _, domain := range []string{"c", "a", "b"} {
		s.Until(domain+" to start", func(context.Context) error {
			if domains := journal.Domains(); !strings.Contains(domains, domain) {
				return fmt.Errorf("so far: %s", domains)
			}
			return nil
		})
		require.NoError(t, s.Faultline.Stop(t.Context()))
		require.NoError(t, s.Faultline.Start(t.Context()))
		s.Apply(cluster)
		s.Replace(scene.Gated("order: [c, a]", ""))
	}
	s.AssertReplaced(before, s.RolledOut(), "p-a", "p-b", "p-c", "q-a", "q-b", "q-c")
	assert.Equal(t, "c a b", journal.Domains())
	assert.Equal(t, 6, journal.Made())
}

func TestARolloutStartsWhenItsWindowOpensAfterARestart(t *testing.T) {
	scene.Extra(t, "it waits for the clock, which the model has to itself")
	s := scene.New(t, management)
	withWindow := func(opens time.Time) string {
		return scene.Cluster{Placement: fmt.Sprintf(`failureDomains: [{name: a}], workerPools: [{name: p, class: worker, replicas: 1}],
			rollout: {windows: [{schedule: "%d %d * * *", duration: 1h}]}`, opens.Minute(), opens.Hour())}.String()
	}
	s.ApplyClass(s.ImageClass("11ms"))
	s.Apply(withWindow(time.Now().UTC().Add(6 * time.Hour)))
	before := s.Settled()
	s.ApplyClass(s.ImageClass("12ms"))
	s.Event("c", "since no window is open")

	opens := time.Now().UTC().Add(90 * time.Second).Truncate(time.Minute)
	assert.Contains(t, s.Apply(withWindow(opens)), "starts before "+opens.Format(time.RFC3339))
	require.NoError(t, s.Faultline.Stop(t.Context()))
	require.NoError(t, s.Faultline.Start(t.Context()))
	s.Replaced(before, "p-a")
	assert.False(t, s.RolledOut().Machines["p-a"][0].CreationTimestamp.Time.Before(opens))
}
