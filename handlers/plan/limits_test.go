package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func repeat(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func withPlacement(placement string) string {
	return fmt.Sprintf("{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: c}, spec: {topology: {classRef: {name: dev}, version: v1.34.0, "+
		"controlPlane: {replicas: 3}, variables: [{name: placement, value: {%s}}]}}}", placement)
}

// Cluster API's own code validates the schema, with its budget for CEL, and then the value.
func TestClusterAPITakesAClusterAtTheLimits(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "          - name: standard\n", "          - name: standard\n          - "+
		strings.ReplaceAll(repeat(98, "name: c%d"), ", ", "\n          - ")+"\n")
	p, text := run(t, "table", []string{class, withPlacement(fmt.Sprintf("enableStorageGroups: true, failureDomains: [%s], workerPools: [%s]",
		repeat(100, "{name: z%d, storageGroup: 1, nodeLabels: {"+repeat(64, "l%d: v")+"}}"), repeat(200, "{name: p%d, class: worker, replicas: 1, failureDomains: [z1]}")))})
	assert.Empty(t, p.Refusals())
	assert.Contains(t, text, "pool p199")
}

func TestAdmissionRefusesAClusterWhosePatchesClusterAPIWouldNotRead(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "      settings:\n", "      settings:\n        domainMachineFields: userData\n")
	cluster := withPlacement("failureDomains: [{name: a, machineSpec: {userData: " + strings.Repeat("x", 100_000) + "}}], workerPools: [" + repeat(200, "{name: p%d, class: worker, replicas: 1}") + "]")
	p, _ := run(t, "table", []string{class, cluster})
	require.Len(t, p.Refusals(), 1)
	assert.Contains(t, p.Refusals()[0].Message, "the patches for the 200 MachineDeployments would exceed the 20 MiB")
}

func handWritten(t testing.TB, n int) string {
	return edit(t, withPlacement(threeDomains), "controlPlane:", "workers: {machineDeployments: ["+repeat(n, "{name: e%d, class: worker, replicas: 1, failureDomain: a}")+"]}, controlPlane:")
}

func TestTooManyHandWrittenEntriesAreRefused(t *testing.T) {
	p, _ := run(t, "table", []string{example(t, "dev/clusterclass.yaml"), handWritten(t, 2001)})
	require.Len(t, p.Refusals(), 1)
	assert.Contains(t, p.Refusals()[0].Message, "spec.topology.workers.machineDeployments: Too many: 2001")
}

func TestEntriesThatAreRenderedInBatchesAllGetTheirPatches(t *testing.T) {
	cluster := func(label string) string {
		return edit(t, handWritten(t, 30), threeDomains, "failureDomains: [{name: a, nodeLabels: {rack: "+label+"}}, {name: b}, {name: c}], workerPools: ["+repeat(20, "{name: p%d, class: worker, replicas: 3}")+"]")
	}
	class := example(t, "dev/clusterclass.yaml")
	_, text := run(t, "table", []string{class, cluster("r2")}, class, cluster("r1"))
	assert.Equal(t, "Machines: 0 created, 50 replaced, 0 deleted.", lastLine(text))
}

func TestZonesWithoutQuotesAreToldToGetThem(t *testing.T) {
	p, text := run(t, "table", []string{example(t, "dev/clusterclass.yaml"), withPlacement("failureDomains: [{name: 1}], workerPools: [{name: p, class: worker, replicas: 1, failureDomains: [1]}]")})
	assert.Len(t, p.Refusals(), 2)
	assert.Equal(t, 2, strings.Count(text, `put it in quotes, as in "1"`), text)
}

func TestPlanRefusesWhatThePlacementsOwnRulesDo(t *testing.T) {
	for _, placement := range []string{
		"enableStorageGroups: true, " + threeDomains, "failureDomains: [{name: a, storageGroup: 1}]",
		abc + "workerPools: [{name: p, class: worker, replicas: 1, machineDeployment: {healthCheck: {checks: {unhealthyMachineConditions: [{type: Ready, status: 'False', timeoutSeconds: 1}]}}}}]",
	} {
		p, text := run(t, "table", []string{example(t, "dev/clusterclass.yaml"), withPlacement(placement)})
		assert.NotEmpty(t, p.Refusals(), text)
	}
}
