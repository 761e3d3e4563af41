package faults

import (
	"context"
	"fmt"
	"strings"
	"testing"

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
