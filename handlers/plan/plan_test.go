package plan_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/plan"
)

func example(t testing.TB, path string) string {
	data, err := os.ReadFile(filepath.Join("..", "..", "examples", path))
	require.NoError(t, err)
	return string(data)
}

// files writes each text into a folder of its own making, as 0.yaml, 1.yaml and so on.
func files(t testing.TB, texts ...string) []string {
	if len(texts) == 0 {
		return nil
	}
	dir := t.TempDir()
	for i, text := range texts {
		require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
	}
	return []string{dir}
}

var folder = regexp.MustCompile(`/\S*/(\d\.yaml)`)

// run plans the texts against earlier ones, and prints the plan without the folders' names.
func run(t testing.TB, format string, texts []string, from ...string) (*plan.Plan, string) {
	p, err := plan.Make(t.Context(), plan.Options{Files: files(t, texts...), From: files(t, from...), Namespace: "default"})
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, p.Print(&out, &out, format))
	return p, folder.ReplaceAllString(out.String(), "$1")
}

func edit(t testing.TB, text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		require.Contains(t, text, pair[0])
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func TestTheDocsShowWhatPlanPrints(t *testing.T) {
	_, text := run(t, "table", []string{example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")})
	assert.Contains(t, example(t, "../README.md"), text)

	p, _ := run(t, "table", []string{example(t, "dev/clusterclass.yaml"), edit(t, example(t, "dev/cluster.yaml"), "failureDomain: zone-a", "failureDomain: zona-a")})
	require.Len(t, p.Refusals(), 1)
	_, refusal, _ := strings.Cut(fmt.Sprint(p.Refusals()[0]), "spec.topology")
	assert.Contains(t, strings.ReplaceAll(example(t, "../docs/refusals.md"), "\n", " "), "```text spec.topology"+refusal+" ```")
}

func TestEveryExampleIsValid(t *testing.T) {
	p, err := plan.Make(t.Context(), plan.Options{Files: []string{"../../examples"}, From: []string{"../../examples"}, Namespace: "default"})
	require.NoError(t, err)
	assert.Empty(t, p.Refusals())
	assert.False(t, p.Disruptive())
}

// changes describes all but the unchanged groups of a plan's first Cluster.
func changes(t *testing.T, text string) string {
	var printed struct {
		Clusters []struct {
			Changes []struct {
				Name, Action, From, To string
				Causes                 []string
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(text), &printed))
	var described []string
	for _, c := range printed.Clusters[0].Changes {
		if c.Action != "unchanged" {
			described = append(described, fmt.Sprintf("%s %s %s>%s%s", cmp.Or(c.Name, "cp"), c.Action, c.From, c.To, strings.TrimRight(" "+strings.Join(c.Causes, " "), " ")))
		}
	}
	return strings.Join(described, "; ")
}

func TestWhatAChangeDoes(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	const namesItself = `  patches:
  - {name: name, definitions: [{jsonPatches: [{op: add, path: /spec/template/spec/preKubeadmCommands, valueFrom: {template: "[{{ .builtin.machineDeployment.infrastructureRef.name }}, {{ .builtin.machineDeployment.name }}]"}}],
     selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, matchResources: {machineDeploymentClass: {names: [worker]}}}}]}
`
	class = edit(t, class, "  patches:\n", namesItself)
	for name, test := range map[string]struct {
		class, cluster []string
		want           string
		disruptive     bool
	}{
		"nothing, though templates hold random names": {},
		"growing":                    {cluster: []string{"replicas: 7", "replicas: 8"}, want: "general-zone-b scaled 2>3"},
		"shrinking":                  {cluster: []string{"replicas: 7", "replicas: 6"}, want: "general-zone-a scaled 3>2", disruptive: true},
		"a field that does not roll": {class: []string{"apiServer:\n            certSANs", "dns: {imageTag: v9}\n          apiServer:\n            certSANs"}},
		"the default class":          {class: []string{"default: standard", "default: large"}},
		"a field that rolls":         {class: []string{"[127.0.0.1]", "[127.0.0.2]"}, want: "cp replaced 3>3 KubeadmControlPlane.spec.kubeadmConfigSpec.clusterConfiguration.apiServer.certSANs", disruptive: true},
		"an entry's domain":          {cluster: []string{"value: edge", "value: zone-c", "value: zone-c", "value: edge", "name: by-field", "name: moved"}, want: "by-field deleted 1>; moved created >1", disruptive: true},
		"a domain for the control plane that it does not need": {cluster: []string{"controlPlane: false", "controlPlane: true"}},
		"a rollout through the ClusterClass":                   {class: []string{"      kubeadmConfigSpec:", "      rollout: {after: 2025-01-01T00:00:00Z}\n      kubeadmConfigSpec:"}, want: "cp replaced 3>3 rollout.after", disruptive: true},
		"an evacuation": {cluster: []string{"  name: demo", "  name: demo\n  annotations: {capi-faultline.github.io/evacuate: zone-c}"}, disruptive: true,
			want: "cp replaced 3>3 its domains (zone-a, zone-b, zone-c -> zone-a, zone-b); general-zone-a scaled 3>4; general-zone-b scaled 2>3; general-zone-c kept 2>2"},
	} {
		t.Run(name, func(t *testing.T) {
			p, text := run(t, "json", []string{edit(t, class, test.class...), edit(t, cluster, test.cluster...)}, class, cluster)
			require.Empty(t, p.Refusals())
			assert.Equal(t, test.want, changes(t, text))
			assert.Equal(t, test.disruptive, p.Disruptive())
		})
	}
}

func TestReleasingWhatWasHeldBackIsDisruptive(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	const entry, sized = "      - name: by-variable\n", "replicas: 1\n        failureDomain"
	for want, held := range map[string][]string{
		"cp replaced 3>3 it is rebalanced again":                             {"        workerPools:", "        rebalanceControlPlane: false\n        workerPools:"},
		"by-variable replaced 1>1 rollout.strategy.type":                     {entry, entry + "        rollout: {strategy: {type: OnDelete}}\n"},
		"by-variable replaced 1>1 its upgrade is no longer deferred or held": {entry, entry + "        metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}\n"},
		"by-field scaled any>1":                                              {sized, "failureDomain"},
		"":                                                                   {entry, entry + "        rollout: {after: 2025-01-01T00:00:00Z}\n"},
	} {
		p, text := run(t, "json", []string{class, cluster}, class, edit(t, cluster, held...))
		assert.Equal(t, want, changes(t, text))
		assert.Equal(t, want != "", p.Disruptive(), want)
	}
}

func TestWhatTheEarlierFilesLackIsSaid(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	stored := edit(t, cluster, "  name: demo", "  name: demo\n  uid: u", "replicas: 7", "replicas: 6")
	_, text := run(t, "table", []string{class, cluster}, stored)
	assert.Contains(t, text, "--from lacks ClusterClass default/dev, so an edit there is not seen")
	for _, from := range [][]string{{class, stored, cluster}, {class, cluster, stored}} {
		_, text = run(t, "json", []string{class, cluster}, from...)
		assert.Equal(t, "general-zone-a scaled 2>3", changes(t, text))
		assert.NotContains(t, text, "--from lacks")
	}

	linked := t.TempDir()
	require.NoError(t, errors.Join(os.Symlink(files(t, class, cluster)[0], filepath.Join(linked, "prod")), os.Symlink(linked, filepath.Join(linked, "loop"))))
	p, err := plan.Make(t.Context(), plan.Options{Files: []string{linked}, From: files(t, class, stored), Namespace: "default"})
	require.NoError(t, err)
	assert.False(t, p.Disruptive(), "a Cluster behind a link is not taken as deleted")
	p, err = plan.Make(t.Context(), plan.Options{Files: []string{linked}, From: []string{"-"}, Stdin: strings.NewReader(""), Namespace: "default"})
	require.NoError(t, err)
	assert.Equal(t, "[stdin: it is empty; check the command that was to write it [InvalidFile]]", fmt.Sprint(p.Refusals()))
}

func TestTheRulesAboutChangesApply(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	_, text := run(t, "table", []string{class, edit(t, cluster, "name: gpu", "name: gpus")}, cluster)
	assert.Contains(t, text, "Refused: 1.yaml: Cluster demo: spec.topology.variables[placement].value.workerPools[gpu]: Forbidden: dropping this pool while adding gpus")
	assert.Contains(t, text, "the rules about changes depend on live Machines")
	_, text = run(t, "table", []string{class, edit(t, cluster, "v1.34.0", "v1.33.0")}, cluster)
	assert.Contains(t, text, "version cannot be decreased")
	_, text = run(t, "table", []string{class, cluster[:strings.Index(cluster, "  topology:")] + "  paused: false"}, cluster)
	assert.Contains(t, text, "cannot be removed from an existing Cluster")

	p, text := run(t, "json", []string{class}, cluster)
	assert.Contains(t, changes(t, text), "cp deleted 3>; by-field deleted 1>")
	assert.True(t, p.Disruptive())
	p, text = run(t, "table", []string{class, cluster}, edit(t, cluster, "value: edge", "value: egde"))
	assert.Contains(t, text, "the Cluster cannot be compared")
	assert.Empty(t, p.Refusals(), "an edit that mends a file passes")
}

func TestAnotherExtensionMakesThePlanIncomplete(t *testing.T) {
	class := edit(t, example(t, "dev/clusterclass.yaml"), "  patches:\n", "  patches:\n  - {name: cni, external: {discoverVariablesExtension: vars.other, generatePatchesExtension: patch.other}}\n")
	cluster := edit(t, example(t, "dev/cluster.yaml"), "    variables:\n", "    variables:\n    - {name: cni, value: {kind: cilium}}\n")
	p, text := run(t, "table", []string{class, cluster}, class, cluster)
	assert.Contains(t, text, "Warning: 1.yaml: Cluster demo: the plan is incomplete: the patch cni calls another extension, which cannot be run here\n")
	assert.Empty(t, p.Refusals())
	assert.False(t, p.Disruptive(), "nothing differs")
	p, _ = run(t, "table", []string{class, edit(t, cluster, "cilium", "calico")}, class, cluster)
	assert.True(t, p.Disruptive())
}

func TestYAMLHoldsTheDerivedClassAndIsTheSameEachTime(t *testing.T) {
	texts := []string{example(t, "hetzner/clusterclass.yaml"), example(t, "hetzner/cluster-baremetal.yaml")}
	_, first := run(t, "yaml", texts)
	_, second := run(t, "yaml", texts)
	assert.Equal(t, first, second)
	assert.Equal(t, "Cluster ClusterClass HetznerCluster KubeadmControlPlane HetznerBareMetalMachineTemplate HCloudMachineTemplate KubeadmConfigTemplate",
		strings.ReplaceAll(strings.Join(regexp.MustCompile(`(?m)^kind: \w+`).FindAllString(first, -1), " "), "kind: ", ""))
}

func TestEjectingChangesNoMachine(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	_, text := run(t, "eject", []string{class, cluster})
	warning, ejected, _ := strings.Cut(text, "---\n")
	assert.Contains(t, warning, "the pool general does not divide evenly")
	assert.NotRegexp(t, "capi-faultline|workerPools", ejected)
	_, text = run(t, "json", []string{class, ejected}, cluster)
	assert.Empty(t, changes(t, text))
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	asJSON, err := yaml.YAMLToJSON([]byte(cluster))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cluster)
	require.NoError(t, err)
	_, want := run(t, "table", []string{class, cluster})
	for name, text := range map[string]string{
		"CRLF and a byte-order mark": "\ufeff" + strings.ReplaceAll("---\n"+cluster, "\n", "\r\n"),
		"UTF-16":                     utf16,
		"empty documents":            "# none\n---\n---\n" + cluster + "--- # end\n",
		"unrelated kinds":            "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: demo}, x: '${A}', x: 1}\n---\nreplicas: 2\n---\n- a\n---\n" + cluster,
		"a stream of JSON":           `{"apiVersion": "v1", "kind": "Secret"}` + "\n" + string(asJSON),
		"a List":                     `{"apiVersion": "v1", "kind": "List", "items": [` + string(asJSON) + "]}",
		"anchors":                    edit(t, cluster, "class: worker", "class: &w worker", "class: worker", "class: *w"),
		"the same object twice":      cluster + "---\n" + cluster,
		"nulls":                      edit(t, cluster, "  name: demo", "  name: demo\n  creationTimestamp: null\n  labels:", "replicas: 7", "replicas: 7\n          autoscaling: null"),
		"JSON that is not YAML":      `{"a": "\/"}` + "\n---\n" + cluster,
		"v1beta1":                    edit(t, cluster, "/v1beta2", "/v1beta1", "classRef:\n      name: dev", "class: dev"),
		"kubectl get": edit(t, cluster, "  name: demo", "  name: demo\n  namespace: default\n  uid: u\n  resourceVersion: '7'\n  generation: 3",
			"spec:\n", "status: {phase: Provisioned}\nspec:\n  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevCluster, name: demo-abcde}\n"),
	} {
		_, got := run(t, "table", []string{class, text})
		assert.Equal(t, want, got, name)
	}
}

func TestWhatIsWrongWithAFileIsNamed(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	bomb := "a: &a0 " + strings.Repeat("x", 1000) + "\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i+1, strings.Repeat(fmt.Sprint("*a", i, ","), 9))
	}
	for want, texts := range map[string][]string{
		`1.yaml: Cluster demo: spec.topology.controlPlane.replica: Forbidden: unknown key; did you mean "replicas"?`:                  {class, edit(t, cluster, "replicas: 3", "replica: 3")},
		`1.yaml: Cluster demo: spec.topology.controlPlane.replicas: Invalid value: "${COUNT:=3}": the variable has not been expanded`: {class, edit(t, cluster, "replicas: 3", "replicas: ${COUNT:=3}")},
		`if ${ZONE} is for clusterctl or envsubst, expand it first`:                                                                   {class, edit(t, cluster, "value: edge", "value: ${ZONE}")},
		`2.yaml: Cluster demo: it is also in 1.yaml, and the two differ; keep one of them [InvalidFile]`:                              {class, cluster, edit(t, cluster, "replicas: 7", "replicas: 8")},
		`0.yaml: ClusterClass dev: spec.infrastructure.templateRef: Invalid value: "dev": no file has this DevClusterTemplate in the namespace default; ` +
			`add its file with -f, or mend the name: did you mean "dve"?`: {edit(t, class, "name: dev", "name: dve"), cluster},
		`0.yaml: Cluster demo: spec.topology.classRef.name: Invalid value: "dev": no file has this ClusterClass`:                                                  {cluster},
		`the files have this ClusterClass in the namespace default, but not in team; pass -n team if its file names no namespace`:                                 {class, edit(t, cluster, "name: demo", "name: demo\n  namespace: team")},
		`the files have this DevClusterTemplate in the namespace team, but not in default; pass -n default if its file names no namespace, or else move it there`: {edit(t, class, "name: dev", "name: dev\n  namespace: team"), cluster},
		`1.yaml: Clutser demo: Cluster API has no kind "Clutser"; did you mean "Cluster"?`:                                                                        {class, edit(t, cluster, "kind: Cluster", "kind: Clutser")},
		`1.yaml: Cluster demo: its apiVersion is ""`:                                                           {class, edit(t, cluster, "apiVersion:", "apiversion:")},
		`1.yaml: line 12: the key "replicas" appears twice`:                                                    {class, edit(t, cluster, "replicas: 3", "replicas: 3\n      replicas: 5")},
		`1.yaml: too large once its aliases are expanded`:                                                      {class, bomb},
		`1.yaml: too large once`:                                                                               {class, `{"a":"\/"}` + "\n---\n" + bomb},
		`1.yaml: line 14: the key "replicas" appears twice`:                                                    {class, `{"a":"\/"}` + "\n---\n" + edit(t, cluster, "replicas: 3", "replicas: 3\n      replicas: 5")},
		`1.yaml: duplicate field "kind"; keep one`:                                                             {class, `{"a": "\/", "apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster", "kind": "Cluster"}`},
		`1.yaml: line 2: the key "kind" appears twice`:                                                         {class, "{apiVersion: v1, kind: List, items: [\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, kind: Cluster}]}"},
		`1.yaml: nested more than 64 levels deep`:                                                              {class, `{"a": "\/", "b": ` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}"},
		`1.yaml: Cluster ${NAME}: metadata.name: Invalid value: "${NAME}": the variable has not been expanded`: {class, edit(t, cluster, "name: demo", "name: ${NAME}")},
		`1.yaml: line 1: nested more than 64 levels deep`:                                                      {class, strings.Repeat("[", 100) + strings.Repeat("]", 100)},
		`1.yaml: Cluster demo: spec.topology.variables[controlPlaneClass].value: Invalid value: "lrage"`:       {class, edit(t, cluster, "value: large", "value: lrage")},
		`1.yaml: Cluster demo: spec.topology.variables[nope]: Invalid value`:                                   {class, edit(t, cluster, "name: controlPlaneClass", "name: nope")},
		`1.yaml: Cluster demo: its apiVersion is "cluster.k8s.io/v1beta2"`:                                     {class, edit(t, cluster, "x-k8s", "k8s")},
		`its KubeadmControlPlane: spec.replicas: Forbidden: cannot be an even number`:                          {class, edit(t, cluster, "replicas: 3", "replicas: 4")},
		`[ReverseFailureDomain]`:                                                                               {edit(t, class, "      backend:\n        inMemory:\n", "      failureDomain: a\n      backend:\n        inMemory:\n"), cluster},
	} {
		p, text := run(t, "yaml", texts)
		assert.NotEmpty(t, p.Refusals(), want)
		assert.Contains(t, text, want)
		assert.NotContains(t, text, "---", "no object is printed beside a refusal")
	}
}
