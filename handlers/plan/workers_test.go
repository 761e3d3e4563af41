package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlanNamesWhatADomainOverwrites(t *testing.T) {
	class, cluster := example(t, "scaleway/clusterclass.yaml"), example(t, "scaleway/cluster.yaml")
	_, text := run(t, "table", []string{class, cluster})
	assert.Contains(t, text, `the domains' machineSpec overwrites commercialType of the pool general: "PRO2-S" becomes "POP2-2C-8G" in fr-par-3; to keep it, give the pool domainMachineSpec: false`)
	assert.NotContains(t, text, "of the pool large")

	_, ejected := run(t, "eject", []string{class, cluster})
	p, text := run(t, "table", []string{class, ejected[strings.Index(ejected, "---\n"):]}, class, cluster)
	assert.False(t, p.Disruptive(), text)
	_, text = run(t, "table", []string{class, edit(t, cluster, ", domainMachineSpec: false", "")}, class, cluster)
	assert.Regexp(t, `md large-fr-par-2 +unchanged.*\nmd large-fr-par-3 +replaced`, text)
}

func TestMachinePoolsAreShownAndCompared(t *testing.T) {
	class := edit(t, example(t, "gcp/clusterclass.yaml"), "  workers:\n", `  workers:
    machinePools:
    - class: group
      bootstrap: {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: gcp}}
      infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: GCPMachinePoolTemplate, name: gcp}}
`) + "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: GCPMachinePoolTemplate, metadata: {name: gcp}, spec: {template: {spec: {size: small}}}}\n"
	cluster := edit(t, example(t, "gcp/cluster.yaml"), "    variables:\n", "    workers: {machinePools: [{name: big, class: group, replicas: 5, failureDomains: [us-central1-a, typo]}]}\n    variables:\n")

	p, text := run(t, "table", []string{class, cluster})
	assert.Len(t, p.Refusals(), 1)
	assert.Regexp(t, `(?s)MachinePool big +some of 5 +some of 5 +- .*Refused: .*machinePools\[big\].failureDomains: Invalid value: "typo"`, text)

	p, text = run(t, "table", []string{class, cluster}, class, cluster)
	assert.Empty(t, p.Refusals())
	assert.False(t, p.Disruptive(), text)
	for _, after := range [][]string{{edit(t, class, "size: small", "size: large"), cluster}, {class, edit(t, cluster, "replicas: 5", "replicas: 4")}, {class, edit(t, cluster, ", typo", "")}} {
		p, text = run(t, "table", after, class, cluster)
		assert.True(t, p.Disruptive(), text)
	}
	p, text = run(t, "table", []string{class, cluster}, class, edit(t, cluster, "{name: big,", "{name: big, metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}},"))
	assert.True(t, p.Disruptive(), text)
}
