package patches_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func bootstrapped(domain, kind, spec string) hooktest.Topology {
	template := hooktest.Template{APIVersion: "bootstrap.cluster.x-k8s.io/v1beta2", Kind: kind, Spec: spec}
	return hooktest.Topology{Variables: hooktest.Domains("[{name: a, nodeLabels: {rack: r1, tier: gold}}, {name: b}]"), Workers: []hooktest.Worker{{Name: "md", Domain: domain, Bootstrap: template}}}
}

// A new bootstrap provider adds a row.
func TestNodeLabelsJoinEachBootstrapProviders(t *testing.T) {
	for _, test := range []struct{ kind, spec, want string }{
		{"RKE2ConfigTemplate", `{agentConfig: {nodeLabels: [rack=old, team=web], snapshotter: s}}`, `{agentConfig: {nodeLabels: [team=web, rack=r1, tier=gold], snapshotter: s}}`},
		{"KThreesConfigTemplate", `{}`, `{agentConfig: {nodeLabels: [rack=r1, tier=gold]}}`},
		{"KThreesConfigTemplate", `{agentConfig: {nodeLabels: ["rack=old,team=web"]}}`, `{agentConfig: {nodeLabels: ["rack=old,team=web", rack=r1, tier=gold]}}`},
		{"K0sWorkerConfigTemplate", `{args: ["--labels=team=web --debug"]}`, `{args: ["--labels=team=web --debug", "--labels=rack=r1,tier=gold"]}`},
		{"EKSConfigTemplate", `{kubeletExtraArgs: {v: "2", node-labels: team=web}}`, `{kubeletExtraArgs: {v: "2", node-labels: "team=web,rack=r1,tier=gold"}}`},
		{"NodeadmConfigTemplate", `{kubelet: {flags: [--v=2]}}`, `{kubelet: {flags: [--v=2, "--node-labels=rack=r1,tier=gold"]}}`},
	} {
		t.Run(test.kind, func(t *testing.T) {
			caller.AssertPatched(t, bootstrapped("a", test.kind, test.spec), hooktest.Changes{"md/bootstrap": bootstrapped("a", test.kind, test.want).Workers[0].Bootstrap})
			caller.AssertPatched(t, bootstrapped("b", test.kind, test.spec), nil)
		})
	}
}

func TestLabelsThatWouldNotArriveAreRefused(t *testing.T) {
	caller.AssertRefused(t, bootstrapped("a", "TalosConfigTemplate", ""), domains+`[a].nodeLabels: Forbidden: workers here use TalosConfigTemplate, and faultline can put labels only in `+
		`EKSConfig, K0sWorkerConfig, KThreesConfig, KubeadmConfig, NodeadmConfig, RKE2Config; remove them, and set placement.labelNodes to true, which gives every Node its domain as a label [Unsupported]`)
	caller.AssertPatched(t, bootstrapped("b", "TalosConfigTemplate", ""), nil)
}

func TestK0sWouldDropLabelsBesideTheKubeletsOwn(t *testing.T) {
	var response runtimehooksv1.GeneratePatchesResponse
	hooks.Handler{}.GeneratePatches(t.Context(), bootstrapped("a", "K0sWorkerConfigTemplate", `{args: ["--kubelet-extra-args=--node-labels=team=web"]}`).Request(), &response)
	assert.Contains(t, response.Message, "k0s drops every --labels if the kubelet has its own --node-labels")
}
