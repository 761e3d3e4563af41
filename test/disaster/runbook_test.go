package disaster

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// TestTheRunbook types each of its commands in turn, for a zone that has died.
func TestTheRunbook(t *testing.T) {
	s := scene.In(t, management, "team").Of("shop")
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Name: s.Name, Labels: "env: prod", ControlPlane: 3,
		Placement: "failureDomains: [{name: zone-a}, {name: zone-b}, {name: zone-c}], workerPools: [{name: db, class: worker, replicas: 3}]"}.String())
	const all = "zone-a zone-b zone-c"
	before := s.Expect(scene.Layout{cp: all, "db": all})
	s.Condition("PlacementSettled")
	assert.Regexp(t, `team +shop +survives +control plane: 1 of 3, pool db: 1 of 3\n`, s.CLI("status", "--domain", "zone-b"))
	s.Kill("zone-b")

	s.Terminal().Follow(scene.Page(t, "zone-down.md"), scene.After{
		"--domain zone-a": func(out string) { assert.Regexp(t, `team +shop +LOST +control plane: 1 of 2, pool db: 1 of 2\n`, out) },
		"--dry-run":       func(out string) { assert.Regexp(t, `team +shop +would change`, out) },
		"--keep --reason": func(string) {
			s.AssertGone(before, s.State(), map[string]int{})
			assert.Len(t, strings.Fields(s.State().Layout()["db"]), 4)
		},
		"reason=Evacuated": func(out string) { assert.Contains(t, out, "with its Machines kept: power cut") },
		"--keep=false": func(string) {
			status := s.Status("unless a health check removes these, delete them")
			_, _, err := s.Shell(t.Context(), regexp.MustCompile(`(?m)^  (kubectl .*delete machine.*)$`).FindStringSubmatch(status)[1])
			require.NoError(t, err)
		},
		"zone-b --wait": func(string) { assert.NotContains(t, s.State().Layout()[cp]+s.State().Layout()["db"], "zone-b") },
		"--for 1h":      func(out string) { assert.Contains(t, out, "zone-b is evacuated until ") },
		"--undo":        func(string) { assert.Equal(t, scene.Layout{cp: all, "db": all}, s.State().Layout()) },
	})
}
