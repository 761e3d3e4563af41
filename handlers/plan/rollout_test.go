package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestPlanShowsTheOrderOrWarnsThatThereIsNone(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	changed := edit(t, class, "example.com/role=worker", "example.com/role=db")
	const pools = `workerPools: [{name: p, class: worker, replicas: 3}, {name: one, class: worker, replicas: 1, failureDomains: [a]},
		{name: own, class: worker, replicas: 3, machineDeployment: {rollout: {strategy: {type: OnDelete}}}}]`
	atOnce := devCluster(t, fixture.Cluster{Placement: abc + pools})
	gated := devCluster(t, fixture.Cluster{Placement: abc + "rollout: {strategy: OneDomainAtATime, order: [c]}, " + pools})

	_, text := run(t, "table", []string{changed, atOnce}, class, atOnce)
	assert.Equal(t, 1, strings.Count(text, "together"))
	assert.Contains(t, text, "the pool p rolls in a, b, c together, so a bad change can take all of it; to roll one domain at a time, set placement.rollout.strategy to OneDomainAtATime")
	_, text = run(t, "table", []string{class, edit(t, atOnce, "v1.34.0", "v1.34.1")}, class, atOnce)
	assert.NotContains(t, text, "together", "Cluster API takes turns in an upgrade")

	_, text = run(t, "table", []string{changed, gated}, class, gated)
	assert.Contains(t, text, "The pools roll one domain at a time: c, then a, then b\n")
	assert.NotContains(t, text, "together")

	for _, pair := range [][2]string{{atOnce, gated}, {gated, atOnce}} {
		p, _ := run(t, "table", []string{class, pair[0]}, class, pair[1])
		assert.False(t, p.Disruptive(), "turning the strategy on or off")
	}

	_, text = run(t, "eject", []string{class, gated})
	assert.NotRegexp(t, "capi-faultline|OneDomainAtATime", text)
	assert.Equal(t, 3, strings.Count(text, "OnDelete"), "only the user's own")
}
