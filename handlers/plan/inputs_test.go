package plan_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/plan"
)

func TestAChangedInputOfAnotherToolIsNoAllClear(t *testing.T) {
	const (
		flux    = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}, path: %s}}"
		data    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, data: {version: %s}}"
		noChart = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	)
	common := map[string]string{
		"class.yaml": example(t, "dev/clusterclass.yaml"), "cluster.yaml": example(t, "dev/cluster.yaml"),
		"sync.yaml": strings.Replace(flux, "%s", "x", 1), "web/Chart.yaml": noChart,
	}
	for _, test := range []struct{ file, text, advice string }{
		{"sync.yaml", flux, "flux build kustomization"},
		{"vars.yaml", strings.Replace(data, "NAME", "vars", 1), "flux build kustomization"},
		{"release.yaml", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}, spec: {values: {version: %s}}}", "helm template"},
		{"app.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {targetRevision: %s}}}", "argocd app manifests"},
		{"prod/values.yaml", "kubernetesVersion: %s", "helm template"},
		{"data.yaml", "#@data/values\n---\nversion: %s", "ytt -f"},
		{"main.jsonnet", "local version = '%s'; {}", "pass its tool's output"},
		{"kustomization.yaml", "resources: ['https://example.com/clusters?ref=%s']", "kubectl kustomize"},
		{"zone.yaml", "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: NutanixFailureDomain, metadata: {name: z}, spec: {prism: %s}}", "only the machines of a topology"},
		{"own.yaml", "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeMachineTemplate, metadata: {name: t}, spec: {image: %s}}", "no ClusterClass in the files names it"},
		{"old.yaml", "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: old}, spec: {controlPlaneEndpoint: {host: %s}}}", "only the machines of a spec.topology"},

		{"other.yaml", strings.Replace(data, "NAME", "unused", 1), ""},
		{"web.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {v: %s}}}", ""},
		{"web/values.yaml", "tag: %s", ""},
		{"notes.yaml", "key: same # %s", ""},
	} {
		folder := func(value string) []string {
			texts := maps.Clone(common)
			texts[test.file] = strings.Replace(test.text, "%s", value, 1)
			return []string{tree(t, texts)}
		}
		p, text := runWith(t, "table", plan.Options{Files: folder("one"), From: folder("one")})
		assert.False(t, p.Disruptive(), text)
		p, text = runWith(t, "table", plan.Options{Files: folder("two"), From: folder("one"), ChangedOnly: true})
		assert.Equal(t, test.advice != "", p.Disruptive(), "%s\n%s", test.file, text)
		assert.Contains(t, text, test.advice, test.file)
		p, text = runWith(t, "table", plan.Options{Files: folder("two"), From: folder("one"), Exclude: []string{test.file}})
		assert.False(t, p.Disruptive(), text)
	}
}

func TestAPatchOfFluxsIsNoAllClearEvenIfItHasNotChanged(t *testing.T) {
	texts := []string{example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml"),
		"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}, spec: {patches: [{target: {kind: Cluster}, patch: '[]'}]}}"}
	p, text := run(t, "table", texts, texts...)
	assert.True(t, p.Disruptive())
	assert.Contains(t, text, "Kustomization k: the plan is incomplete: it patches Cluster API's objects")
}

func TestAClusterClassThatTheEarlierFilesLackIsNoAllClear(t *testing.T) {
	class, cluster := example(t, "dev/clusterclass.yaml"), example(t, "dev/cluster.yaml")
	for _, changedOnly := range []bool{false, true} {
		p, text := runWith(t, "table", plan.Options{Files: files(t, class, cluster), From: files(t, cluster), ChangedOnly: changedOnly})
		assert.True(t, p.Disruptive())
		assert.Contains(t, text, "the plan is incomplete: --from lacks ClusterClass default/dev")
	}
}

func TestAControlPlaneThatNamesItsOwnMachineTemplateIsNotHosted(t *testing.T) {
	const class = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: dev}, spec: {
  infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeClusterTemplate, name: t}},
  controlPlane: {templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: RKE2ControlPlaneTemplate, name: t}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AcmeClusterTemplate, metadata: {name: t}, spec: {template: {spec: {region: r}}}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: RKE2ControlPlaneTemplate, metadata: {name: t},
  spec: {template: {spec: {machineTemplate: {infrastructureRef: {kind: AcmeMachineTemplate, name: small}}}}}}`
	const cluster = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: c}, spec: {topology: {classRef: {name: dev}, version: v1.34.0, controlPlane: {replicas: 3}}}}"
	for _, after := range [][]string{{class, edit(t, cluster, "v1.34.0", "v1.34.1")}, {edit(t, class, "small", "large"), cluster}} {
		_, text := run(t, "table", after, class, cluster)
		assert.Equal(t, "Machines: 0 created, 3 replaced, 0 deleted.", lastLine(text), text)
	}
}

func TestLeavingWarnsThatTheControlPlaneLosesItsDomains(t *testing.T) {
	class := example(t, "openstack/clusterclass.yaml")
	placed := onProvider(t, "openstack", threeDomains)
	_, text := run(t, "table", []string{class, edit(t, placed, ", variables: [{name: placement, value: {"+threeDomains+"}}]", "")}, class, placed)
	assert.Contains(t, text, "the control plane loses its domains (a, b, c)")
}

func TestAKustomizationThatReachesAToolsObjectIsAnInput(t *testing.T) {
	const listed = "resources: [release.yaml, web.yaml]\n"
	folder := func(file, kustomization string) []string {
		texts := map[string]string{
			"class.yaml": example(t, "dev/clusterclass.yaml"), "cluster.yaml": example(t, "dev/cluster.yaml"),
			"base/release.yaml":       "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}}",
			"base/web.yaml":           "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}",
			"base/kustomization.yaml": listed, "prod/kustomization.yaml": "resources: [../base]\n", "web/kustomization.yaml": "resources: []\n",
		}
		texts[file] = kustomization
		return []string{tree(t, texts)}
	}
	for _, test := range []struct {
		file, text string
		isClear    bool
	}{
		{"base/kustomization.yaml", "resources: [web.yaml]", false},
		{"prod/kustomization.yaml", "resources: [../base]\npatches: [{target: {kind: HelmRelease}, patch: '[]'}]", false},
		{"web/kustomization.yaml", "kind: Component\npatches: [{path: any.yaml}]", false},
		{"web/kustomization.yaml", "resources: [../base/web.yaml]\nnamePrefix: new-", true},
	} {
		p, text := runWith(t, "table", plan.Options{Files: folder(test.file, test.text), From: folder("base/kustomization.yaml", listed)})
		assert.Equal(t, test.isClear, !p.Disruptive(), "%s\n%s", test.text, text)
	}
}

func TestAChartWithAnExcludedTemplateMayMakeClusters(t *testing.T) {
	folder := func(values string) []string {
		return []string{tree(t, map[string]string{
			"class.yaml": example(t, "dev/clusterclass.yaml"), "cluster.yaml": example(t, "dev/cluster.yaml"),
			"chart/Chart.yaml": "name: c", "chart/values.yaml": values, "chart/templates/c.yaml": "apiVersion: cluster.x-k8s.io/v1beta2\n{{ . }}",
		})}
	}
	p, text := runWith(t, "table", plan.Options{Files: folder("image: b"), From: folder("image: a"), Exclude: []string{"templates"}})
	assert.True(t, p.Disruptive(), text)
}

func TestAComparisonOfNoClusterIsNoAllClear(t *testing.T) {
	class := example(t, "dev/clusterclass.yaml")
	p, text := run(t, "table", []string{class}, class)
	assert.True(t, p.Disruptive())
	assert.Contains(t, text, "it holds no Cluster; pass the Clusters too, or use --live")
}
