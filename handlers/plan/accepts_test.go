package plan_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

// withPatch puts an inline patch of one operation before faultline's. selector is a kind's apiVersion, kind and matchResources.
func withPatch(t *testing.T, class, selector, operation string) string {
	return edit(t, class, "  patches:\n", fmt.Sprintf("  patches:\n  - {name: own, definitions: [{selector: {%s}, jsonPatches: [{%s}]}]}\n", selector, operation))
}

const (
	workersConfig = "apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}"
	devInfra      = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevClusterTemplate, matchResources: {infrastructureCluster: true}"
)

func TestGeneratedNamesDifferAndAreTheSameEachTime(t *testing.T) {
	class := withPatch(t, example(t, "dev/clusterclass.yaml"), workersConfig, `op: add, path: /spec/template/spec/preKubeadmCommands, valueFrom: {template:
      '[n={{ .builtin.machineDeployment.name }}, {{ .builtin.machineDeployment.name | sha256sum | quote }}]'}`)
	cluster := example(t, "dev/cluster.yaml")
	for name, texts := range map[string][]string{
		"a template with no entry's name": {edit(t, class, "    - class: worker\n", "    - class: worker\n      naming: {template: '{{ .cluster.name }}-node-{{ .random }}'}\n"), cluster},
		"names that are cut":              {class, edit(t, cluster, "name: demo", "name: "+strings.Repeat("long", 15))},
	} {
		p, text := run(t, "yaml", texts, texts...)
		require.Empty(t, p.Refusals(), name)
		assert.False(t, p.Disruptive(), name)
		assert.Len(t, sets.New(regexp.MustCompile(`- n=.*`).FindAllString(text, -1)...), 7, name)
	}
}

func TestTheGatesThatFilesNeedAreNamed(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	for gate, texts := range map[string][]string{
		"KubeadmBootstrapFormatIgnition": {edit(t, class, "      kubeadmConfigSpec:\n", "      kubeadmConfigSpec:\n        format: ignition\n"), cluster},
		"MachineTaintPropagation":        {class, edit(t, cluster, "      - name: by-variable\n", "      - name: by-variable\n        taints: [{key: k, effect: NoSchedule, propagation: Always}]\n")},
	} {
		p, text := run(t, "table", texts)
		assert.Empty(t, p.Refusals())
		assert.Contains(t, text, "Note: 1.yaml: Cluster demo: the management cluster needs the feature gate "+gate+"=true\n")
		assert.False(t, p.Warns())
	}
}

func TestWhatCannotBeCheckedIsNoRefusal(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	const other = "  patches:\n  - {name: other, external: {generatePatchesExtension: patch.other}}\n"
	const missing = "op: replace, path: /spec/template/spec/absent/field, value: 1"
	nutanix := regexp.MustCompile(`(?m)^      (cluster|subnet):.*\n(       .*\n|      - .*\n)*`).ReplaceAllString(example(t, "nutanix/clusterclass.yaml"), "")
	unplaced := edit(t, withPlacement(""), "name: dev", "name: nutanix")
	for want, texts := range map[string][]string{
		"this is refused unless the other extension mends it: ":                  {edit(t, nutanix, "  patches:\n", other), unplaced},
		"no patch is applied, since the patch own fails here":                    {withPatch(t, class, devInfra, missing), cluster},
		"that is right unless it needs what a CRD's defaults or another":         {edit(t, withPatch(t, class, workersConfig, missing), "  patches:\n", other), cluster},
		"the DevClusterTemplate dev is v1beta1, the ClusterClass asks for it as": {edit(t, class, "v1beta2\nkind: DevClusterTemplate", "v1beta1\nkind: DevClusterTemplate"), cluster},
	} {
		p, text := run(t, "table", texts)
		assert.Empty(t, p.Refusals(), want)
		assert.Contains(t, text, want)
	}
	for _, texts := range [][]string{{nutanix, unplaced}, {withPatch(t, class, workersConfig, missing), cluster}} {
		p, _ := run(t, "table", texts)
		assert.NotEmpty(t, p.Refusals())
	}
}

func TestAPatchFindsTheEmptyObjectsOfV1beta1(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: dev", "bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: old")
	class = withPatch(t, class, strings.Replace(workersConfig, "v1beta2", "v1beta1", 1), "op: add, path: /spec/template/spec/joinConfiguration/nodeRegistration/criSocket, value: /run/cri.sock")
	const template = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {name: old}, spec: {template: {spec: {joinConfiguration: {skipPhases: [x]}}}}}"
	p, text := run(t, "yaml", []string{class, template, example(t, "dev/cluster.yaml")})
	assert.Empty(t, p.Refusals())
	assert.Contains(t, text, "criSocket: /run/cri.sock")
}

func TestTextThatAMachineExpandsStaysText(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "      backend:\n", "      userData: {hostname: '${HOSTNAME}'}\n      backend:\n")
	p, text := run(t, "yaml", []string{class, example(t, "dev/cluster.yaml")})
	assert.False(t, len(p.Refusals()) > 0 || p.Warns())
	assert.Contains(t, text, "hostname: ${HOSTNAME}")
	_, text = run(t, "table", []string{class, withPlacement("failureDomains: [{name: '${ZONE}'}]")})
	assert.Contains(t, text, "spec.topology.variables[0].value.failureDomains[0].name is planned as the text ${ZONE}; unless a machine expands that, pass the file through")
}

func TestAClusterClassWithoutThePatchIsNamed(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	plain := class[:strings.Index(class, "  patches:")]
	p, _ := run(t, "table", []string{plain, withPlacement(threeDomains)})
	require.Len(t, p.Refusals(), 1)
	message, patch, _ := strings.Cut(p.Refusals()[0].Message, "; add to its spec.patches: ")
	assert.Equal(t, "spec.topology.variables[placement]: Forbidden: the ClusterClass dev lacks faultline's patch, which defines this variable", message)
	p, _ = run(t, "table", []string{plain + "  patches: [" + strings.TrimSuffix(patch, " [InvalidPatch]") + "]", withPlacement(threeDomains)})
	assert.Empty(t, p.Refusals(), "the way out works")
}

func TestWhatTheAPIServerPrunesFromAClusterClassIsAWarning(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	p, text := run(t, "table", []string{edit(t, class, "  workers:\n", "  worker: {}\n  workers:\n", "joinConfiguration", "verbose: 1\n      joinConfiguration"), cluster}, class, cluster)
	assert.Empty(t, p.Refusals())
	assert.True(t, p.Warns() && !p.Disruptive())
	assert.Contains(t, text, `Warning: 0.yaml: ClusterClass dev: the API server prunes spec.worker, and kubectl apply refuses it: unknown key; did you mean "workers"?`)
	assert.Contains(t, text, "Warning: 0.yaml: KubeadmConfigTemplate dev: the API server prunes spec.template.spec.verbose")
}
