package plan_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/plan"
)

// tree writes files under their paths, and returns the folder.
func tree(t *testing.T, texts map[string]string) string {
	root := t.TempDir()
	for name, text := range texts {
		path := filepath.Join(root, name)
		require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	return root
}

func runWith(t testing.TB, format string, o plan.Options) (*plan.Plan, string) {
	o.Namespace = "default"
	p, err := plan.Make(t.Context(), o)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, p.Print(&out, &out, format))
	return p, out.String()
}

func TestHelmChartsBesideTheClusters(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	root := tree(t, map[string]string{
		"class.yaml": class, "cluster.yaml": cluster,
		"charts/db/templates/db.yaml":     "{{- if .Values.db }}\napiVersion: postgresql.cnpg.io/v1\nkind: Cluster\n{{- end }}\n",
		"charts/edge/templates/edge.yaml": edit(t, cluster, "name: demo", "name: {{ .Release.Name }}"),
	})
	p, text := runWith(t, "table", plan.Options{Files: []string{root}})
	require.Len(t, p.Refusals(), 1)
	assert.Regexp(t, `(?s)Cluster default/demo.*Refused: \S*edge.yaml: .*as in helm template CHART \| faultline plan -f -, or skip it with --exclude`, text)
	for _, glob := range []string{"charts", "charts/", "./charts/e*", "edge.yaml", "**/edge/**", "*/templates/*.yaml"} {
		p, text = runWith(t, "table", plan.Options{Files: []string{root}, Exclude: []string{glob, filepath.Base(root)}})
		assert.Empty(t, p.Refusals(), glob)
		assert.Contains(t, text, "1 Cluster planned", glob)
	}
	_, err := plan.Make(t.Context(), plan.Options{Files: []string{root}, Exclude: []string{"["}})
	assert.ErrorContains(t, err, `"[" is not a glob`)
}

func TestKustomizeInputsAreNotTakenForItsOutput(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	root := tree(t, map[string]string{
		"base/class.yaml": class, "base/cluster.yaml": cluster, "base/kustomization.yaml": "resources: [class.yaml, cluster.yaml]",
		"prod/kustomization.yaml":   "resources: [../base]\npatches: [{path: version.yaml}]",
		"prod/version.yaml":         "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, spec: {topology: {version: v1.35.0}}}",
		"inline/kustomization.yaml": "resources: [../base]\npatches: [{target: {kind: Cluster}, patch: '[]'}]",
		"apps/kustomization.yaml":   "namespace: apps\nresources: [web.yaml]",
		"team/class.yaml":           class, "team/kustomization.yaml": "namespace: team\nresources: [class.yaml, cluster.yaml]",
		"team/cluster.yaml": edit(t, cluster, "  name: demo", "  name: demo\n  namespace: team"),
	})
	planOf := func(folders ...string) (*plan.Plan, string) {
		for i := range folders {
			folders[i] = filepath.Join(root, folders[i])
		}
		p, text := runWith(t, "table", plan.Options{Files: folders, From: []string{filepath.Join(root, "base")}})
		return p, strings.ReplaceAll(text, root+"/", "")
	}
	for overlay, folders := range map[string][]string{"prod": {"base", "prod"}, "team": {"team"}} {
		p, text := planOf(folders...)
		assert.Len(t, p.Refusals(), 1)
		assert.Contains(t, text, "Refused: "+overlay+"/kustomization.yaml: these files are kustomize's inputs, and not what is applied; plan its output, with kubectl kustomize "+overlay+" | faultline plan -f -")
	}
	p, text := planOf("base", "inline")
	assert.Contains(t, text, "Warning: inline/kustomization.yaml: the plan is incomplete: these files are kustomize's inputs")
	assert.True(t, p.Disruptive())
	p, text = planOf("base", "apps")
	assert.False(t, p.Disruptive() || p.Warns(), text)
}

func TestWhatCannotBeOpenedIsNotSkipped(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	earlier := tree(t, map[string]string{"class.yaml": class})
	require.NoError(t, os.Symlink("../elsewhere", filepath.Join(earlier, "prod")))
	o := plan.Options{Files: files(t, class, cluster), From: []string{earlier}}
	p, text := runWith(t, "table", o)
	assert.Len(t, p.Refusals(), 1)
	assert.Contains(t, text, "prod: no such file or directory, and it may lead to Clusters; mend the link or its permissions, or skip it with --exclude")
	o.Exclude = []string{"prod"}
	p, _ = runWith(t, "table", o)
	assert.Empty(t, p.Refusals())

	o.From = []string{t.TempDir()}
	p, text = runWith(t, "table", o)
	assert.True(t, p.Disruptive())
	assert.Contains(t, text, "it holds nothing of Cluster API's, so every Cluster counts as new")
}

func TestOneBadClusterHidesNoOther(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	other := edit(t, cluster, "name: demo", "name: other")
	for _, bad := range []string{edit(t, other, "replicas: 3", "replica: 3"), other + "  - [", edit(t, other, "replicas: 3", "replicas: -3")} {
		p, text := run(t, "table", []string{class, bad + "\n---\n" + edit(t, cluster, "replicas: 7", "replicas: 8")}, class, cluster, other)
		assert.Len(t, p.Refusals(), 1)
		assert.True(t, strings.HasSuffix(text, "\nMachines: 1 created, 0 replaced, 0 deleted, in what is not refused.\n"), text)

		p, text = run(t, "table", []string{class, other}, class, bad)
		assert.Empty(t, p.Refusals(), "the edit that mends it passes")
		assert.True(t, p.Disruptive(), text)
	}
	p, text := run(t, "table", []string{class, cluster}, edit(t, class, "joinConfiguration", "files: 1\n      joinConfiguration"), cluster)
	assert.True(t, p.Disruptive(), "a template that could not be read is not taken as unchanged: %s", text)
}

func TestEjectingKeepsEveryCharacter(t *testing.T) {
	const text = "a\u0085b\u007fc\u2028d\x1b\ufeff\U0001F600\t\r\n e"
	cluster := edit(t, example(t, "dev/cluster.yaml"), "  name: demo", "  name: demo\n  annotations: {note: "+strconv.QuoteToASCII(text)+"}")
	_, printed := run(t, "eject", []string{example(t, "dev/clusterclass.yaml"), cluster})
	var ejected clusterv1.Cluster
	require.NoError(t, yaml.Unmarshal([]byte(printed[strings.Index(printed, "---\n"):]), &ejected))
	assert.Equal(t, text, ejected.Annotations["note"])
}

// Once kubectl has recorded those references, it removes them with the next manifest from the repository, and Cluster API refuses that.
func TestARewrittenDumpHasNoReferencesThatItsManifestLacked(t *testing.T) {
	const refs = "spec:\n  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: demo-abcde}\n"
	for recorded, want := range map[string]bool{`{}`: false, `{"spec": {"controlPlaneRef": {"name": "demo-abcde"}}}`: true} {
		dump := edit(t, example(t, "dev/cluster.yaml"), "spec:\n", refs, "  name: demo\n", "  name: demo\n  uid: u\n  annotations: {kubectl.kubernetes.io/last-applied-configuration: '"+recorded+"'}\n")
		for _, format := range []string{"eject", "adopt"} {
			_, text := runWith(t, format, plan.Options{Files: files(t, example(t, "dev/clusterclass.yaml"), dump), Adopt: format == "adopt"})
			assert.Contains(t, text, "kind: Cluster\n")
			assert.Equal(t, want, strings.Contains(text, "controlPlaneRef"), format)
		}
	}
}
