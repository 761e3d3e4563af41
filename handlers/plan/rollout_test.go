package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestPlanShowsTheOrderOrWarnsThatThereIsNone(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	changed := edit(t, class, "example.com/role=worker", "example.com/role=db")
	const pools = `workerPools: [{name: p, class: worker, replicas: 3}, {name: one, class: worker, replicas: 1, failureDomains: [a]},
		{name: own, class: worker, replicas: 3, machineDeployment: {rollout: {strategy: {type: OnDelete}}}}]`
	atOnce := devCluster(t, fixture.Cluster{Placement: abc + "rollout: {strategy: AllAtOnce}, " + pools})
	gated := devCluster(t, fixture.Cluster{Placement: abc + "rollout: {order: [c]}, " + pools})

	_, text := run(t, "table", []string{changed, atOnce}, class, atOnce)
	assert.Equal(t, 1, strings.Count(text, "together"))
	assert.Contains(t, text, "the pool p rolls in a, b, c together, so a bad change can take all of it; to roll one domain at a time, remove the strategy AllAtOnce")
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
	assert.NotRegexp(t, "capi-faultline|skip-remediation|order: \\[", text)
	assert.Equal(t, 3, strings.Count(text, "OnDelete"), "only the user's own")
}

func TestPlanSaysWhichMachinesGoAndWhen(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	relabelled := edit(t, class, "example.com/role=worker", "example.com/role=db")
	cluster := func(placement string) string { return devCluster(t, fixture.Cluster{Placement: placement}) }
	upgraded := func(manifest string) string { return edit(t, manifest, "v1.34.0", "v1.34.1") }
	const (
		racks = "enableStorageGroups: true, failureDomains: [{name: a, storageGroup: 1}, {name: b, storageGroup: 2}], "
		eight = "workerPools: [{name: web, class: worker, replicas: 8}]"
		tight = "workerPools: [{name: web, class: worker, replicas: 3, machineDeployment: {rollout: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}}}]"
	)
	storage := cluster(racks + "workerPools: [{name: disks, class: worker, replicasPerDomain: 2}]")
	for name, test := range map[string]struct {
		class, before, after string
		says                 []string
		warns                bool
	}{
		"a storage pool in an upgrade": {class, storage, upgraded(storage), []string{"0 created, 3 replaced, 0 deleted, 4 waiting to be marked", "md disks-a      waiting"}, true},
		"a storage pool that shrinks": {class, storage, edit(t, storage, "replicasPerDomain: 2", "replicasPerDomain: 1"),
			[]string{"leaves 2 Machines too many in the pool disks", "0 replaced, 0 deleted"}, true},
		"a renamed pool": {class, cluster(abc + eight), cluster(abc + "rollout: {order: [b]}, workerPools: [{name: www, class: worker, replicas: 8, replaces: web}]"),
			[]string{"one domain at a time: b, then a, then c", "this edit deletes 8 Machines of the pool www once new ones are available"}, true},
		"an upgrade":              {class, cluster(abc + eight), upgraded(cluster(abc + eight)), []string{"one domain at a time, after the control plane: a, then b, then c"}, false},
		"maxUnavailable in turns": {relabelled, cluster(abc + tight), cluster(abc + tight), []string{"one domain at a time: a, then b, then c"}, false},
		"maxUnavailable all at once": {relabelled, cluster(abc + tight), cluster(abc + "rollout: {strategy: AllAtOnce}, " + tight),
			[]string{"3 of 3 Machines can be down together"}, true},
		"one more domain": {class, cluster(abc + "workerPools: [{name: web, class: worker, replicas: 12}]"),
			cluster("failureDomains: [{name: a}, {name: b}, {name: c}, {name: d, controlPlane: false}], workerPools: [{name: web, class: worker, replicas: 12}]"),
			[]string{"this edit deletes 3 Machines of the pool web once new ones are available: 1 in a, 1 in b, 1 in c"}, true},
	} {
		p, text := run(t, "table", []string{test.class, test.after}, class, test.before)
		for _, part := range test.says {
			assert.Contains(t, text, part, name)
		}
		assert.Equal(t, test.warns, p.Warns(), "%s:\n%s", name, text)
	}
}

func TestPlanShowsWhenAChangeComes(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	changed := edit(t, class, "example.com/role=worker", "example.com/role=db")
	cluster := func(name, rollout string) string {
		manifest := fixture.Cluster{Name: name, Class: "dev", Placement: abc + "workerPools: [{name: p, class: worker, replicas: 3}], rollout: {" + rollout + "}"}.Object()
		manifest.Labels = map[string]string{"env": name}
		text, err := yaml.Marshal(manifest)
		require.NoError(t, err)
		return string(text)
	}
	staging, prod := cluster("staging", "soakSeconds: 600"), cluster("prod", "soakSeconds: 1800, approval: BeforeEachDomain, after: {selector: {matchLabels: {env: staging}}, soakSeconds: 3600}")
	_, text := run(t, "table", []string{changed, staging, prod}, class, staging, prod)
	assert.Contains(t, text, "They start after the Clusters with env=staging in default (default/staging) have soaked for 1h0m0s. "+
		"The soaks on the way add up to at least 2h20m0s. The rollout needs 3 approvals.\n")

	_, text = run(t, "table", []string{class, staging, edit(t, prod, "v1.34.0", "v1.34.1")}, class, staging, prod)
	assert.Equal(t, 1, strings.Count(text, "the control plane rolls at once, because Cluster API cannot hold it back"), text)

	p, text := run(t, "table", []string{class, cluster("staging", "after: {selector: {matchLabels: {env: prod}}}"), prod})
	assert.True(t, p.Warns())
	assert.Equal(t, 2, strings.Count(text, "rollout.after leads back to this Cluster"))

	p, text = run(t, "table", []string{class, cluster("prod", `freezes: [{from: "2020-01-01T00:00:00Z", until: "2999-01-01T00:00:00Z"}]`)})
	assert.False(t, p.Warns(), text)
	assert.Contains(t, text, "starts before 2999-01-01T00:00:00Z, since a freeze lasts until")
}
