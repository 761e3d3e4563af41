package rollout_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
)

var at = engine.Moment{Now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), Seen: true, Advance: true}

// outdated is an entry in a, with one outdated Machine behind a closed gate.
func outdated() []rollout.Entry {
	md := &engine.Deployment{Replicas: 1, Paused: true, Machines: []engine.Machine{{State: engine.Available, Outdated: true}}}
	return []rollout.Entry{{Name: "e", Domain: "a", Role: rollout.Rolls, Deployment: md}}
}

func TestTheFirstDomainWaitsForTheControlPlane(t *testing.T) {
	since := at.Now.Add(-time.Minute)
	r := rollout.Step(rollout.Policy{ControlPlaneSince: since}, rollout.Turn{}, outdated(), at)
	assert.Equal(t, []engine.Wait{{For: engine.ControlPlaneRollout, Domain: "a", Since: since}}, r.Waits)
	assert.Empty(t, r.Open)
	assert.Equal(t, []string{"e"}, rollout.Step(rollout.Policy{}, rollout.Turn{}, outdated(), at).Open)
}

func TestNoTurnStartsWhileARevertCannotBeRuledOut(t *testing.T) {
	entries := outdated()
	entries[0].Deployment.TemplatesUnreadable = true
	r := rollout.Step(rollout.Policy{}, rollout.Turn{}, entries, at)
	assert.Equal(t, []engine.Wait{{For: engine.ReadableTemplates, Domain: "a"}}, r.Waits)
	assert.Empty(t, r.Open)
}
