package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/capi-faultline/faultline/test/local"
)

const chart = "deploy/charts/faultline"

func kinds(t *testing.T, manifests string) []string {
	t.Helper()
	objects, err := utilyaml.ToUnstructured([]byte(manifests))
	require.NoError(t, err)
	var kinds []string
	for _, o := range objects {
		kinds = append(kinds, o.GetKind())
	}
	return kinds
}

func TestTheAPIServerAcceptsEachOption(t *testing.T) {
	authority := filepath.Join(t.TempDir(), "ca.crt")
	require.NoError(t, os.WriteFile(authority, management.Config.CAData, 0o600))
	for name, tc := range map[string]struct {
		flags       string
		has, hasNot []string
		says        string
	}{
		"defaults": {
			has:    []string{"Deployment", "PodDisruptionBudget", "Service", "ExtensionConfig", "MutatingWebhookConfiguration", "Certificate", "ClusterRole", "Role"},
			hasNot: []string{"ServiceMonitor", "NetworkPolicy", "PrometheusRule", "ConfigMap"},
			says:   "name: 0-faultline",
		},
		"hooks only": {
			flags:  "--set hooksOnly=true,networkPolicy.enabled=true,serviceMonitor.enabled=true",
			hasNot: []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "ClusterRole", "Role"},
			says:   "- --hooks-only",
		},
		"own Secret": {
			flags:  "--set tls.existingSecret=mine --set-file tls.caBundle=" + authority,
			hasNot: []string{"Certificate", "Issuer"},
			says:   "inject-ca-from-secret: faultline-system/mine",
		},
		"client certificates":        {flags: "--set tls.clientCAConfigMap=clients", says: "--client-ca-file="},
		"namespace selector":         {flags: "--set namespaceSelector.matchLabels.team=a", says: "team: a"},
		"ServiceMonitor":             {flags: "--set serviceMonitor.enabled=true,serviceMonitor.labels.release=monitoring", has: []string{"ServiceMonitor"}, says: "release: monitoring"},
		"NetworkPolicy":              {flags: "--set networkPolicy.enabled=true,networkPolicy.metricsFrom[0].ipBlock.cidr=10.0.0.0/8", has: []string{"NetworkPolicy"}, says: "10.0.0.0/8"},
		"alerts":                     {flags: "--set prometheusRule.enabled=true,prometheusRule.labels.release=monitoring", has: []string{"PrometheusRule"}, says: "release: monitoring"},
		"dashboard":                  {flags: "--set dashboard.enabled=true", has: []string{"ConfigMap"}, says: "grafana_dashboard"},
		"bare metal":                 {flags: "--set stuckAfter=1h30m", says: "--stuck-after=1h30m"},
		"more workers":               {flags: "--set concurrency=20", says: "--concurrency=20"},
		"one namespace":              {flags: "--set watchNamespace=team-a", says: "--namespace=team-a"},
		"a watch filter":             {flags: "--set watchFilter=blue", says: "--watch-filter=blue"},
		"no workloads":               {flags: "--set workloads.enabled=false", says: "--workloads=false"},
		"some workloads":             {flags: "--set workloads.namespaces={default,kube-system}", says: "--workload-namespaces=default,kube-system"},
		"more templates":             {flags: "--set extraTemplates[0].apiGroup=example.com,extraTemplates[0].resource=examplemachinetemplates", says: "- examplemachinetemplates"},
		"own Secret for one Service": {flags: "--set tls.existingSecret=mine --set-file tls.caBundle=" + authority, says: "/readyz?exclude=cache"},
		"own Secret for both":        {flags: "--set tls.existingSecret=mine,tls.coversHooksService=true --set-file tls.caBundle=" + authority, says: "publishNotReadyAddresses: true"},
		"scheduling": {
			flags: "--set nodeSelector.a=b,priorityClassName=high,podLabels.c=d,podAnnotations.e=f,imagePullSecrets[0].name=pull,extraArgs[0]=--v=2",
			says:  "priorityClassName: high",
		},
	} {
		t.Run(name, func(t *testing.T) {
			flags := strings.Fields(tc.flags)
			run(t, nil, tool(t, "helm"), append([]string{"lint", "--strict", "--kube-version", "1.34.0", chart}, flags...)...)
			manifests, err := local.RenderChart(t.Context(), "zzz", flags...)
			require.NoError(t, err)
			assertAccepted(t, manifests)
			assert.Subset(t, kinds(t, manifests), tc.has)
			assert.False(t, slices.ContainsFunc(kinds(t, manifests), func(kind string) bool { return slices.Contains(tc.hasNot, kind) }))
			assert.Contains(t, manifests, tc.says)
		})
	}
}

func TestBadValuesAreRefused(t *testing.T) {
	for flag, want := range map[string]string{
		"hookOnly=true": "hookOnly",
		"extraTemplates[0].apiGroup=example.com,extraTemplates[0].resource=*": "extraTemplates",
		"stuckAfter=soon": "stuckAfter",
		"hooksOnly=true,prometheusRule.enabled=true": "prometheusRule needs the controllers",
		"concurrency=0":           "concurrency",
		"replicas=0":              "replicas",
		"tls.existingSecret=mine": "tls.existingSecret needs tls.caBundle",
	} {
		_, err := local.RenderChart(t.Context(), "faultline", "--set", flag)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheRolesNameEachKindAndGetSecretsOnlyWhereAllowed(t *testing.T) {
	for values, want := range map[string][]string{
		"workloads.enabled=true":     {"ClusterRoleBinding "},
		"workloads=null":             {"ClusterRoleBinding "},
		"workloads.namespaces={a,b}": {"RoleBinding a", "RoleBinding b"},
		"workloads.enabled=false":    nil,
	} {
		manifests, err := local.RenderChart(t.Context(), "faultline", "--set", values)
		require.NoError(t, err)
		objects, err := utilyaml.ToUnstructured([]byte(manifests))
		require.NoError(t, err)
		var bindings []string
		for _, o := range objects {
			if role, _, _ := unstructured.NestedString(o.Object, "roleRef", "name"); role == "faultline-workloads" {
				bindings = append(bindings, o.GetKind()+" "+o.GetNamespace())
			}
			var role rbacv1.Role
			require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &role))
			if role.Name == "faultline-workloads" && role.Rules != nil {
				assert.Equal(t, []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}}}, role.Rules)
				continue
			}
			for _, rule := range role.Rules {
				assert.NotContains(t, slices.Concat(rule.APIGroups, rule.Verbs, rule.Resources), "*")
				assert.NotRegexp(t, "identit|credential", strings.Join(rule.Resources, " "))
				if slices.Contains(rule.APIGroups, "") {
					assert.Equal(t, []string{"events"}, rule.Resources)
				}
			}
		}
		assert.Equal(t, want, bindings, values)
		assert.Equal(t, want != nil, strings.Contains(manifests, "secrets"), values)
	}
}

func TestClusterctlReadsTheProviderFiles(t *testing.T) {
	dir := t.TempDir()
	release := filepath.Join(dir, "runtime-extension-faultline", "v0.1.0")
	run(t, nil, "hack/release-manifests.sh", tool(t, "helm"), release)
	config := filepath.Join(dir, "clusterctl.yaml")
	require.NoError(t, os.WriteFile(config, []byte("providers:\n- {name: faultline, type: RuntimeExtensionProvider, url: "+release+"/runtime-extension-components.yaml}\n"), 0o600))

	manifests := run(t, []string{"HOME=" + dir, "XDG_CONFIG_HOME=" + dir, "CLUSTERCTL_DISABLE_VERSIONCHECK=true"},
		tool(t, "clusterctl"), "generate", "provider", "--config", config, "--runtime-extension", "faultline:v0.1.0")
	assert.Contains(t, manifests, "cluster.x-k8s.io/provider: runtime-extension-faultline")
	assert.Subset(t, kinds(t, manifests), []string{"Namespace", "Deployment", "ExtensionConfig", "MutatingWebhookConfiguration"})
	assertAccepted(t, manifests)
}
