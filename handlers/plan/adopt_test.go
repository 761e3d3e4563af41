package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/plan"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// adopted returns the Cluster that --adopt prints, its placement as YAML, and what it says on standard error.
func adopted(t *testing.T, class, cluster string) (manifest, placement, messages string) {
	p, err := plan.Make(t.Context(), plan.Options{Files: files(t, class, cluster), Namespace: "default", Adopt: true})
	require.NoError(t, err)
	var out, problems strings.Builder
	require.NoError(t, p.Print(&out, &problems, "adopt"))
	printed := &clusterv1.Cluster{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(out.String()), printed), problems.String())
	for _, v := range printed.Spec.Topology.Variables {
		if v.Name == "placement" {
			placement = string(v.Value.Raw)
		}
	}
	compared, text := run(t, "json", []string{class, out.String()}, class, cluster)
	require.Empty(t, compared.Refusals())
	require.Empty(t, changes(t, text))
	return out.String(), placement, problems.String()
}

func bounded(name, domain string, least, most int) string {
	return fmt.Sprintf(`{name: %s, class: worker, failureDomain: %s, metadata: {annotations: {%s: "%d", %s: "%d"}}}, `,
		name, domain, clusterv1.AutoscalerMinSizeAnnotation, least, clusterv1.AutoscalerMaxSizeAnnotation, most)
}

func TestAdoptGroupsEntriesIntoPools(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	manifest, placement, messages := adopted(t, class, devCluster(t, fixture.Cluster{Workers: bounded("east", "a", 1, 6) + bounded("west", "b", 1, 6) + `
		{name: db-east, class: worker, replicas: 2, failureDomain: a, metadata: {labels: {team: db}}},
		{name: db-west, class: worker, replicas: 1, variables: {overrides: [{name: failureDomain, value: b}]}, metadata: {labels: {team: db}}},
		{name: gpu, class: worker, replicas: 1, failureDomain: c}, {name: anywhere, class: worker, replicas: 1}, {name: unsized, class: worker, failureDomain: a}`}))
	assert.YAMLEq(t, `
failureDomains: [{name: a, controlPlane: false}, {name: b, controlPlane: false}, {name: c, controlPlane: false}]
workerPools:
- {name: worker, class: worker, autoscaling: {min: 2, max: 12}, failureDomains: [a, b], perDomain: [{name: a, entry: east}, {name: b, entry: west}]}
- name: db
  class: worker
  replicas: 3
  failureDomains: [a, b]
  perDomain: [{name: a, entry: db-east}, {name: b, entry: db-west, weight: 50}]
  machineDeployment: {metadata: {labels: {team: db}}}
`, placement)
	for _, message := range []string{
		"the entry gpu stays hand-written: there is no entry in another domain that differs from it only in size",
		"the entry anywhere stays hand-written: it has no failure domain", "the entry unsized stays hand-written: it has neither replicas nor",
		"the control plane stays where the ClusterClass puts it; without those fields it would be rebalanced",
	} {
		assert.Contains(t, messages, message)
	}
	again, _, _ := adopted(t, class, manifest)
	assert.Contains(t, again, "entry: db-west")
	assert.Equal(t, strings.Count(manifest, "\n"), strings.Count(again, "\n"), "a second run finds nothing more")
}

const twoEntries = "{name: md-a, class: worker, replicas: 2, failureDomain: a}, {name: md-b, class: worker, replicas: 2, failureDomain: b}"

func TestAdoptKeepsTheControlPlanesDomains(t *testing.T) {
	dump := devCluster(t, fixture.Cluster{Workers: twoEntries}) + "status: {failureDomains: [{name: a, controlPlane: true}, {name: z, controlPlane: true}, {name: unused}]}\n"
	_, placement, messages := adopted(t, example(t, "dev/clusterclass.yaml"), dump)
	assert.Contains(t, placement, `"failureDomains":[{"name":"a"},{"controlPlane":false,"name":"b"},{"name":"z"}],"rebalanceControlPlane":false`)
	assert.Contains(t, messages, "the control plane would be rebalanced if its Machines are uneven over a, z")
}

func TestAdoptLeavesWhatItWouldChange(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	readsLabels := edit(t, class, "  patches:\n", `  patches:
  - {name: labels, definitions: [{jsonPatches: [{op: add, path: /spec/template/spec/preKubeadmCommands, valueFrom: {template: "['{{ len .builtin.machineDeployment.metadata.labels }}']"}}],
     selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}}}]}
`)
	for _, test := range []struct{ class, workers, message string }{
		{readsLabels, twoEntries, "the entry md-a stays hand-written: adopting it would replace its machines, because of KubeadmConfigTemplate.spec.template.spec.preKubeadmCommands"},
		{class, bounded("x", "a", 0, 4) + bounded("z", "b", 4, 4), "the entry x stays hand-written: adopting it would change its size from 0-4 to 2-4"},
		{class[:strings.Index(class, "  patches:")], twoEntries, "the ClusterClass lacks faultline's patch; add that first"},
	} {
		_, placement, messages := adopted(t, test.class, devCluster(t, fixture.Cluster{Workers: test.workers}))
		assert.Empty(t, placement)
		assert.Contains(t, messages, test.message)
	}
}
