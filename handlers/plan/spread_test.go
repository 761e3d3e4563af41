package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/plan"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

const workersSurvive = "Workers survive the loss of any one domain: "

func TestTheVerdictCoversTheWorkers(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	pool := func(fields string) fixture.Cluster {
		return fixture.Cluster{Placement: abc + "workerPools: [{name: web, class: worker, replicas: 3}, {name: brokers, class: worker, " + fields + "}]"}
	}
	for _, test := range []struct {
		cluster fixture.Cluster
		want    string
	}{
		{pool("replicas: 3, minAvailable: 2"), "yes"},
		{pool("replicas: 3, minAvailable: 2, failureDomains: [a, b]"), "no\n  the loss of one domain can leave the pool brokers below its minAvailable of 2"},
		{pool("replicas: 2, failureDomains: [a]"), "no\n  the loss of one domain can leave the pool brokers below its minAvailable of 1"},
		{pool("replicas: 2, failureDomains: [a], minAvailable: 0"), "yes"},
		{pool("replicas: 0"), "yes"},
		{fixture.Cluster{Placement: threeDomains, Workers: "{name: e, class: worker, replicas: 4, failureDomain: b}"}, "no\n  losing b takes every worker"},
		{fixture.Cluster{Placement: threeDomains, Workers: "{name: e, class: worker, replicas: 4}"}, "not known"},
	} {
		p, text := run(t, "table", []string{class, devCluster(t, test.cluster)})
		assert.Contains(t, text, workersSurvive+test.want+"\n")
		assert.Equal(t, strings.HasPrefix(test.want, "no\n"), p.Warns(), text)
	}
}

func onProvider(t *testing.T, provider, placement string) string {
	return edit(t, withPlacement(placement), "name: dev", "name: "+provider)
}

func TestDisksInOneZoneAreNoSpread(t *testing.T) {
	class := strings.ReplaceAll(example(t, "openstack/clusterclass.yaml"), "      flavor:", "      rootVolume: {sizeGiB: 20, availabilityZone: {from: Name, name: a}}\n      flavor:")
	p, text := run(t, "table", []string{class, onProvider(t, "openstack", abc+"workerPools: [{name: db, class: worker, replicas: 3}]")})
	assert.Contains(t, text, "one domain: no\n  the control plane has the same rootVolume.availabilityZone.name in a, b, c\n")
	assert.Contains(t, text, workersSurvive+"no\n  the pool db has the same rootVolume.availabilityZone.name in a, b, c\n")
	assert.True(t, p.Warns())
}

func onHosts(t *testing.T, fields string, hosts ...string) string {
	var domains []string
	for i, names := range hosts {
		domains = append(domains, fmt.Sprintf("{name: r%d, controlPlane: false, machineSpec: {allowedNodes: [%s]}%s}", i, names, fields))
	}
	storage := map[bool]string{true: "enableStorageGroups: true, "}[fields != ""]
	return onProvider(t, "proxmox", storage+"failureDomains: ["+strings.Join(domains, ", ")+"], workerPools: [{name: db, class: worker, replicas: 3}]")
}

func TestDomainsThatShareAHostAreNoSpread(t *testing.T) {
	class := example(t, "proxmox/clusterclass.yaml")
	_, text := run(t, "table", []string{class, onHosts(t, "", "h1", "h2", "h3")})
	assert.Contains(t, text, workersSurvive+"yes\n")
	p, text := run(t, "table", []string{class, onHosts(t, ", storageGroup: 1", "h1, h2", "h2, h3", "h4")})
	assert.Contains(t, text, workersSurvive+"no\n  the pool db has the same allowedNodes in r0, r1, so the storage groups may fail together\n")
	assert.True(t, p.Warns())
}

func TestAnEditOfAProxmoxTemplateIsWarnedOf(t *testing.T) {
	class := example(t, "proxmox/clusterclass.yaml")
	_, text := run(t, "table", []string{class, onHosts(t, "", "h1", "h2", "h4")}, class, onHosts(t, "", "h1", "h2", "h3"))
	assert.Equal(t, 1, strings.Count(text, "up to v0.9.0, Proxmox's provider refuses Cluster API's dry run"), text)
}

func TestTheAutoscalerKnowsTheZoneOfAnEmptyDomain(t *testing.T) {
	const pool = abc + "workerPools: [{name: p, class: worker, autoscaling: {min: 0, max: 3}%s}]"
	class, warning := example(t, "openstack/clusterclass.yaml"), "the autoscaler then does not know that domain's zone"
	_, text := run(t, "yaml", []string{class, onProvider(t, "openstack", fmt.Sprintf(pool, ""))})
	assert.Contains(t, text, "labels: topology.cinder.csi.openstack.org/zone=b,topology.kubernetes.io/zone=b\n")
	assert.NotContains(t, text, warning)

	own := ", machineDeployment: {metadata: {annotations: {capacity.cluster-autoscaler.kubernetes.io/labels: topology.cinder.csi.openstack.org/zone=nova}}}"
	_, text = run(t, "yaml", []string{class, onProvider(t, "openstack", fmt.Sprintf(pool, own))})
	assert.Contains(t, text, "labels: topology.cinder.csi.openstack.org/zone=nova,topology.kubernetes.io/zone=b\n")

	_, text = run(t, "table", []string{example(t, "dev/clusterclass.yaml"), withPlacement(fmt.Sprintf(pool, ""))})
	assert.Contains(t, text, warning)
}

func TestAdoptingEntriesThatEachNameTheirZone(t *testing.T) {
	entry := func(domain string) string {
		return fmt.Sprintf(`{name: db-%s, class: worker, failureDomain: %[1]s, metadata: {annotations: {capacity.cluster-autoscaler.kubernetes.io/labels: topology.kubernetes.io/zone=%[1]s,
			cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1", cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2"}}}`, domain)
	}
	cluster := devCluster(t, fixture.Cluster{Workers: entry("a") + ", " + entry("b")})
	adopt := func(provider string) string {
		_, text := runWith(t, "adopt", plan.Options{Adopt: true, Files: files(t, example(t, provider+"/clusterclass.yaml"), edit(t, cluster, "name: dev", "name: "+provider))})
		return text
	}
	assert.Contains(t, adopt("dev"), "the entry db-a stays hand-written: it differs from db-b in metadata.annotations.capacity.cluster-autoscaler.kubernetes.io/labels")
	assert.Contains(t, adopt("openstack"), "workerPools:")
}
