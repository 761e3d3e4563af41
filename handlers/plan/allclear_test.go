package plan_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/plan"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func lastLine(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return lines[len(lines)-1]
}

func TestTheTotals(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	pool := func(fields string) fixture.Cluster {
		return fixture.Cluster{Placement: abc + "workerPools: [{name: p, class: worker, " + fields + "}]"}
	}
	entry := func(fields string) fixture.Cluster {
		return fixture.Cluster{Workers: "{name: e, class: worker, " + fields + "}"}
	}
	const bounds = "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1', cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '%d'}}"
	for _, test := range []struct {
		before, after fixture.Cluster
		want          string
	}{
		{pool("replicas: 4"), pool("replicas: 8"), "4 created, 0 replaced, 0 deleted"},
		{pool("replicas: 4"), pool("replicas: 2"), "0 created, 0 replaced, 2 deleted"},
		{pool("replicas: 4"), pool("replicas: 4, failureDomains: [a, b]"), "1 to 2 created, 0 replaced, 1 to 2 deleted"},
		{pool("autoscaling: {min: 3, max: 9}"), pool("autoscaling: {min: 3, max: 12}"), "0 created, 0 replaced, 0 deleted"},
		{pool("autoscaling: {min: 3, max: 9}"), pool("autoscaling: {min: 3, max: 6}"), "0 created, 0 replaced, 0 to 3 deleted"},
		{entry("replicas: 5"), entry("replicas: 3, failureDomain: a"), "0 created, 3 replaced, 2 deleted"},
		{entry("replicas: 5"), entry(""), "0 created, 0 replaced, 4 deleted"},
		{entry("replicas: 5"), entry("replicas: null"), "0 created, 0 replaced, 4 deleted"},
		{entry("replicas: 1"), entry(""), "0 created, 0 replaced, 0 deleted"},
		{entry("replicas: 5"), entry(fmt.Sprintf(bounds, 9)), "0 created, 0 replaced, 0 deleted"},
		{entry("replicas: 5"), entry(fmt.Sprintf(bounds, 3)), "0 created, 0 replaced, 2 deleted"},
		{entry(""), fixture.Cluster{}, "0 created, 0 replaced, 0 or more deleted"},
	} {
		p, text := run(t, "table", []string{class, devCluster(t, test.after)}, class, devCluster(t, test.before))
		assert.Equal(t, "Machines: "+test.want+".", lastLine(text), text)
		assert.Equal(t, !strings.HasSuffix(test.want, " 0 replaced, 0 deleted"), p.Disruptive(), text)
	}
	cluster := withPlacement(threeDomains)
	_, text := run(t, "table", []string{class, edit(t, cluster, "replicas: 3", "")}, class, cluster)
	assert.Regexp(t, `control plane +scaled +3 -> 1 +\(without replicas, Cluster API sets it to 1`, text)
}

func TestARemainderMayBeInAnyDomain(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	pool := func(fields string) string {
		return withPlacement(abc + "workerPools: [{name: p, class: worker, replicas: 1, " + fields + "}]")
	}
	for _, fields := range []string{
		"failureDomains: [a, b]", "failureDomains: [a, c]", "failureDomains: [b, c]",
		"perDomain: [{name: a, weight: 0}]", "perDomain: [{name: b, weight: 0}]", "perDomain: [{name: c, weight: 0}]",
	} {
		p, text := run(t, "table", []string{class, pool(fields)}, class, pool(""))
		assert.True(t, p.Disruptive(), text)
		assert.Equal(t, "Machines: 0 to 1 created, 0 replaced, 0 to 1 deleted.", lastLine(text))
		assert.NotRegexp(t, `deleted +0 -> 0\n`, text)
	}
	p, text := run(t, "table", []string{class, pool("")}, class, pool("failureDomains: [a, b]"))
	assert.False(t, p.Disruptive(), "a new domain takes no remainder: %s", text)
}

func TestAClusterMayHaveKeptAnyClass(t *testing.T) {
	class, silent := example(t, "dev/clusterclass.yaml"), withPlacement(threeDomains)
	named := edit(t, silent, "variables: [", "variables: [{name: controlPlaneClass, value: standard}, ")
	p, text := run(t, "table", []string{class, named}, class, silent)
	assert.True(t, p.Disruptive())
	assert.Contains(t, text, "it cannot know which class the live Cluster has kept; if that is large, its control plane is replaced")

	p, _ = run(t, "table", []string{edit(t, class, "startupDuration: 20ms", "startupDuration: 30ms"), silent}, class, silent)
	assert.True(t, p.Disruptive(), "the class large has changed")
	for _, test := range [][3]string{{edit(t, class, "default: standard", "default: large"), silent, silent}, {class, silent, named}, {class, named, edit(t, silent, "{name: c}, spec", "{name: c, uid: u}, spec")}} {
		p, text = run(t, "table", test[:2], class, test[2])
		assert.False(t, p.Disruptive(), text)
	}
}

func TestTheInfrastructureClusterIsCompared(t *testing.T) {
	class, cluster := example(t, "hetzner/clusterclass.yaml"), example(t, "hetzner/cluster.yaml")
	p, text := run(t, "table", []string{edit(t, class, "region: fsn1", "region: nbg1"), cluster}, class, cluster)
	assert.Regexp(t, `HetznerCluster +changed +spec.controlPlaneLoadBalancer.region\n`, text)
	assert.True(t, p.Disruptive())

	class = example(t, "openstack/clusterclass.yaml")
	on := func(placement string) string {
		return edit(t, withPlacement(placement), "name: dev", "name: openstack")
	}
	p, text = run(t, "table", []string{class, on("failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]")}, class, on(threeDomains))
	assert.Regexp(t, `OpenStackCluster +changed +spec.controlPlaneAvailabilityZones\n`, text)
	assert.False(t, p.Disruptive(), "faultline knows what its own patch does")
}

func TestAClusterPastWhatAPlanFollowsIsNoAllClear(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	pools := func(fields string) string {
		return withPlacement(abc + "workerPools: [" + repeat(5, "{name: a%d, class: worker, replicas: 4998}") + ", {name: z, class: worker, replicas: 3, " + fields + "}]")
	}
	p, text := run(t, "table", []string{class, pools("failureDomains: [a, b]")}, class, pools(""))
	assert.True(t, p.Disruptive())
	assert.Contains(t, text, "the Cluster has 20000 machines or more")
}

func TestARemovedDomainMayHaveBeenEvacuated(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	const pools = ", workerPools: [{name: p, class: worker, replicas: 3}]"
	p, text := run(t, "table", []string{class, withPlacement(twoDomains + pools + ", allowQuorumRisk: true")}, class, withPlacement(threeDomains+pools))
	assert.Empty(t, p.Refusals())
	assert.Contains(t, text, "removing the domain c is refused until it is empty; unless that has been done, first merge an edit that gives it weight: 0 and controlPlane: false")
	assert.Equal(t, "Machines: 1 created, 1 replaced, 1 deleted.", lastLine(text))

	byHand := fixture.Cluster{Placement: threeDomains, Workers: "{name: e, class: worker, replicas: 1, failureDomain: c}"}
	_, text = run(t, "table", []string{class, withPlacement(twoDomains)}, class, devCluster(t, byHand))
	assert.Contains(t, text, "[DomainInUse]", "no evacuation moves a hand-written entry")
}

func TestEditsThatNoRowShowsAreNoAllClear(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	const (
		byHand  = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: md}, spec: {replicas: 9}}"
		plain   = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: plain}, spec: {paused: false}}"
		entry   = "      - name: by-variable\n"
		onlyMax = "metadata: {annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '9'}}"
	)
	rollsAt := func(year string) string {
		return edit(t, cluster, entry, entry+"        rollout: {after: "+year+"-01-01T00:00:00Z}\n")
	}
	sized := func(fields string) string {
		return devCluster(t, fixture.Cluster{Workers: "{name: e, class: worker, " + fields + "}"})
	}
	type folder = map[string]string
	for want, test := range map[string][2]folder{
		"rollout.after":                           {{"a.yaml": class, "b.yaml": rollsAt("2999")}, {"b.yaml": rollsAt("2025")}},
		"4 deleted":                               {{"a.yaml": class, "b.yaml": sized("replicas: 5")}, {"b.yaml": sized(onlyMax)}},
		"no file has a Cluster that uses it":      {{"a.yaml": class, "b.yaml": plain}, {"a.yaml": edit(t, class, "10ms", "11ms")}},
		"only the machines of a topology":         {{"a.yaml": class, "b.yaml": byHand, "c.yaml": plain}, {"b.yaml": edit(t, byHand, "9", "1")}},
		"no longer lists its file or its folder,": {{"a.yaml": class, "c/b.yaml": cluster, "kustomization.yaml": "resources: [a.yaml, c]"}, {"kustomization.yaml": "resources: [a.yaml]"}},
	} {
		o := plan.Options{From: []string{tree(t, test[0])}, Files: []string{tree(t, test[0])}, ChangedOnly: true}
		p, text := runWith(t, "table", o)
		assert.False(t, p.Disruptive(), text)
		maps.Copy(test[0], test[1])
		o.Files = []string{tree(t, test[0])}
		p, text = runWith(t, "table", o)
		assert.True(t, p.Disruptive(), text)
		assert.Contains(t, text, want)
	}

	p, text := runWith(t, "table", plan.Options{Files: files(t, class, cluster), From: files(t, cluster), ChangedOnly: true})
	assert.True(t, p.Warns())
	assert.Contains(t, text, "--from lacks ClusterClass default/dev")

	refused := edit(t, cluster, "controlPlane: false", "nodeLabels: {kubernetes.io/hostname: a}\n          controlPlane: false", "replicas: 7", "replicas: 6")
	_, text = run(t, "table", []string{class, refused}, class, cluster)
	assert.Equal(t, "Machines: 0 created, 0 replaced, 0 deleted, in what is not refused.", lastLine(text))
	_, text = run(t, "markdown", []string{class, refused}, class, cluster)
	assert.Contains(t, text, "</code>: refused</summary>")
}
