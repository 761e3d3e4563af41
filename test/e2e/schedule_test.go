package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestABadTemplateStopsInStagingAndItsFixReachesBothInOrder(t *testing.T) {
	scene.Extra(t, "the model has the same steps, and this rolls two Clusters one after the other")
	t.Parallel()
	const pool = abc + "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"
	prod := scene.New(t, management)
	staging := prod.Of("staging")
	prod.ApplyClass(prod.ImageClass("11ms"))
	staging.Apply(scene.Cluster{Name: "staging", Labels: "env: staging", Placement: pool}.String())
	prod.Apply(scene.Cluster{Placement: pool + ", rollout: {after: {selector: {matchLabels: {env: staging}}}}"}.String())
	stagingBefore, before := staging.Settled(), prod.Settled()
	stagingJournal, journal := staging.Journal(), prod.Journal()

	prod.ApplyClass(prod.ImageClass("24h"))
	staging.Status("the rollout in a waits for the Machine staging-p-a-")
	prod.Event("c", "the rollout starts once all Machines are up to date and available in "+staging.Key().String())
	assert.Equal(t, "a", stagingJournal.Domains())
	assert.Equal(t, before.Names(), prod.State().Names())

	prod.ApplyClass(prod.ImageClass("12ms"))
	staging.Replaced(stagingBefore, "p-a", "p-b")
	assert.Zero(t, journal.Made(), "production has had no new Machine when staging's last old one goes")
	prod.Replaced(before, "p-a", "p-b")
	prod.AssertReplaced(before, prod.RolledOut(), "p-a", "p-b")
	staging.AssertReplaced(stagingBefore, staging.RolledOut(), "p-a", "p-b")
	assert.Equal(t, "a b", journal.Domains())
	assert.Equal(t, 2, journal.Made())
}

func TestAFreezeRefusesAnUpgradeAndLetsAnEvacuationThrough(t *testing.T) {
	scene.Extra(t, "the model has the same steps")
	t.Parallel()
	s, until := scene.New(t, management), time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	cluster := scene.Cluster{ControlPlane: 3, Placement: fmt.Sprintf(`failureDomains: [{name: a}, {name: b}, {name: c}], workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [b, c]}],
		rollout: {freezes: [{from: "2020-01-01T00:00:00Z", until: %q}]}`, until)}.String()
	s.ApplyClass(s.DevClass(nil))
	s.Apply(cluster)
	s.Expect(scene.Layout{cp: "a b c", "p": "b c"})
	assert.Contains(t, s.Refused(strings.Replace(cluster, "v1.34.0", "v1.34.1", 1)), "a freeze lasts until "+until)
	s.Condition("PlacementSettled")
	assert.Contains(t, s.Run("get", "cluster", "c", "-o", `jsonpath={.status.conditions[?(@.type=="PlacementSettled")].message}`), "a freeze lasts until "+until)

	s.CLI("evacuate", "c", "c", "--keep=false")
	s.AwaitWholeEtcd("c")
	assert.Len(t, s.Settled().Machines["p-b"], 2)
	assert.Empty(t, s.State().Machines["p-c"])
}
