package hooks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Where messages start.
const (
	variables = "spec.topology.variables"
	domains   = variables + "[placement].value.failureDomains"
	overrides = "spec.topology.controlPlane.variables.overrides"
	md0       = "spec.topology.workers.machineDeployments[md-0]"
)

func assertBothRefuse(t *testing.T, req *runtimehooksv1.GeneratePatchesRequest, lines ...string) {
	t.Helper()
	resp := caller.Generate(t, req)
	hooktest.AssertFailure(t, resp, lines...)
	assert.Empty(t, resp.Items)
	hooktest.AssertFailure(t, caller.Validate(t, hooktest.Validation(req)), lines...)
}

type refusalTests map[string]struct {
	topology hooktest.Topology
	want     string
}

// run uses a provider that has no rules of its own.
func (tests refusalTests) run(t *testing.T) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.topology.Cluster = hooktest.Infrastructure("DockerClusterTemplate", "v1beta2", "")
			assertBothRefuse(t, test.topology.Request(), test.want)
		})
	}
}

func declaring(list string) hooktest.Topology {
	return hooktest.Topology{Variables: hooktest.Domains(list)}
}

func TestDomainRefusals(t *testing.T) {
	const (
		badName = `: a domain's name has no comma, no control character and no space at either end; use the provider's name for it [InvalidVariable]`
		syntax  = `up to 63 letters, digits, '-', '_' and '.', starting and ending with a letter or digit [InvalidNodeLabel]`
		kubelet = `: a kubelet may not set this label and would not start; use a prefix of your own, or node.kubernetes.io/ [InvalidNodeLabel]`
	)
	refusalTests{
		"twice":   {declaring(`[{name: a}, {name: b}, {name: a}]`), domains + `[a].name: Invalid value: "a": declared twice; rename or remove one [Duplicate]`},
		"a comma": {declaring(`[{name: "a,b"}]`), domains + `[a,b].name: Invalid value: "a,b"` + badName},
		"a space": {declaring(`[{name: "a "}]`), domains + `[a ].name: Invalid value: "a "` + badName},
		"a control character": {
			declaring(`[{name: "a\nb"}]`), domains + `[a\nb].name: Invalid value: "a\nb"` + badName,
		},
		"no name": {declaring(`[{}]`), domains + `[0].name: Required value [InvalidVariable]`},
		"a label's key": {
			declaring(`[{name: a, nodeLabels: {"x=1,y": v}}]`),
			domains + `[a].nodeLabels: Invalid value: "x=1,y": not a label's key; use an optional DNS name and '/', then ` + syntax,
		},
		"a label's value": {
			declaring(`[{name: a, nodeLabels: {k: "v --v=9"}}]`),
			domains + `[a].nodeLabels[k]: Invalid value: "v --v=9": not a label's value; use ` + syntax,
		},
		"a role label": {
			declaring(`[{name: a, nodeLabels: {node-role.kubernetes.io/worker: ""}}]`),
			domains + `[a].nodeLabels: Invalid value: "node-role.kubernetes.io/worker"` + kubelet,
		},
		"a k8s.io label": {
			declaring(`[{name: a, nodeLabels: {k8s.io/x: v}}]`), domains + `[a].nodeLabels: Invalid value: "k8s.io/x"` + kubelet,
		},
	}.run(t)
}

func TestLabelsThatAKubeletMaySetPass(t *testing.T) {
	caller.AssertPatched(t, declaring(`[{name: zone 1/é, nodeLabels: {
		node.kubernetes.io/pool: a, topology.kubernetes.io/zone: b, node.cluster.x-k8s.io/c: "", kubernetes.io: d}}]`), nil)
}

func TestControlPlaneRefusals(t *testing.T) {
	settings := hooktest.Classes(`{default: standard, classes: [{name: standard}, {name: large, machineSpec: {size: 8}, failureDomains: [d, c]}]}`)
	class := func(name string) hooktest.Variables { return hooktest.Variables{"controlPlaneClass": name} }
	const unknown = `[controlPlaneClass].value: Invalid value: "larg": not a control-plane class of the ClusterClass; ` +
		`did you mean "large"? Otherwise use one of: large, standard [UnknownClass]`
	refusalTests{
		"an unknown class":             {hooktest.Topology{Settings: settings, Variables: class("larg")}, variables + unknown},
		"an unknown class as override": {hooktest.Topology{Settings: settings, Variables: class("large"), Overrides: class("larg")}, overrides + unknown},
		"a class offered in none of the domains": {
			hooktest.Topology{
				Settings:  settings,
				Variables: hooktest.Domains(`[{name: b}, {name: a}, {name: c, controlPlane: false}]`).With("controlPlaneClass", "large"),
			},
			variables + `[controlPlaneClass].value: Invalid value: "large": the class is offered only in c, d, and the control plane may use only a, b; ` +
				`declare one of the class's domains or choose another class [ClassNotOffered]`,
		},
		"a machineSpec for a hosted control plane": {
			hooktest.Topology{Settings: settings, Variables: class("large"), Hosted: true},
			variables + `[controlPlaneClass].value: Invalid value: "large": the class has a machineSpec, but this control plane has no machine template; ` +
				`use controlPlaneSpec in the class [Unsupported]`,
		},
		"a failureDomain override": {
			hooktest.Topology{Overrides: hooktest.Variables{"failureDomain": "a"}},
			overrides + `[failureDomain]: Forbidden: failureDomain is for workers only; ` +
				`choose the control plane's domains with controlPlane in placement.failureDomains [MisplacedVariable]`,
		},
		"a placement override": {
			hooktest.Topology{Overrides: hooktest.Domains(`[]`)},
			overrides + `[placement]: Forbidden: placement is cluster-wide and cannot be overridden; move it to spec.topology.variables [MisplacedVariable]`,
		},
	}.run(t)
}

func TestWorkerRefusals(t *testing.T) {
	declared := hooktest.Domains(`[{name: east}, {name: west}]`)
	worker := func(domain string, overrides hooktest.Variables) []hooktest.Worker {
		return []hooktest.Worker{{Name: "md-0", Domain: domain, Overrides: overrides}}
	}
	const (
		undeclared = `: Invalid value: "eats": not declared in placement.failureDomains; did you mean "east"? Otherwise use one of: east, west [UndeclaredDomain]`
		notText    = `[failureDomain].value: Invalid value: "1": must be a domain's name as text; quote it [InvalidVariable]`
	)
	refusalTests{
		"undeclared in its field": {hooktest.Topology{Variables: declared, Workers: worker("eats", nil)}, md0 + `.failureDomain` + undeclared},
		"undeclared in its override": {
			hooktest.Topology{Variables: declared, Workers: worker("eats", hooktest.Variables{"failureDomain": "eats"})},
			md0 + `.variables.overrides[failureDomain].value` + undeclared,
		},
		"undeclared in the variable, which alone is blamed": {
			hooktest.Topology{Variables: declared.With("failureDomain", "eats"), Workers: worker("eats", nil)},
			variables + `[failureDomain].value` + undeclared,
		},
		"a field against an override": {
			hooktest.Topology{Variables: declared, Workers: worker("east", hooktest.Variables{"failureDomain": "west"})},
			md0 + `.failureDomain: Invalid value: "east": its failureDomain override says "west"; remove one of the two [ConflictingDomain]`,
		},
		"a number as the variable": {hooktest.Topology{Variables: hooktest.Variables{"failureDomain": "1"}}, variables + notText},
		"a number as an override":  {hooktest.Topology{Workers: worker("", hooktest.Variables{"failureDomain": "1"})}, md0 + `.variables.overrides` + notText},
		"a placement override": {
			hooktest.Topology{Workers: worker("", declared)},
			md0 + `.variables.overrides[placement]: Forbidden: placement is cluster-wide and cannot be overridden; ` +
				`move it to spec.topology.variables [MisplacedVariable]`,
		},
		"a controlPlaneClass override": {
			hooktest.Topology{Settings: hooktest.Classes(`{default: a, classes: [{name: a}]}`), Workers: worker("", hooktest.Variables{"controlPlaneClass": "a"})},
			md0 + `.variables.overrides[controlPlaneClass]: Forbidden: controlPlaneClass does not apply to workers; ` +
				`set it for the whole cluster or on the control plane [MisplacedVariable]`,
		},
	}.run(t)
}

func TestAllProblemsComeAtOnceInOneOrder(t *testing.T) {
	workers := []hooktest.Worker{{Name: "md-1", Domain: "nowhere"}, {Name: "md-0", Domain: "nowhere"}}
	const undeclared = `.failureDomain: Invalid value: "nowhere": not declared in placement.failureDomains; use one of: a [UndeclaredDomain]`
	assertBothRefuse(t, hooktest.Topology{Variables: hooktest.Domains(`[{name: a}, {name: a}]`), Workers: workers}.Request(),
		domains+`[a].name: Invalid value: "a": declared twice; rename or remove one [Duplicate]`,
		md0+undeclared,
		`spec.topology.workers.machineDeployments[md-1]`+undeclared)
}

func TestWorkersWaitForAdmission(t *testing.T) {
	marked := func(variables hooktest.Variables, marks map[string]string) hooktest.Topology {
		return hooktest.Topology{Variables: variables, Workers: []hooktest.Worker{{Name: "md-0", Annotations: marks}}}
	}
	byVariable, unmarked := hooktest.Variables{"failureDomain": "a"}, map[string]string{}
	const want = md0 + `: Forbidden: its domain has not been resolved; this clears once faultline's admission webhook has seen the Cluster, ` +
		`so if it lasts, check that the webhook is installed [NotAdmitted]`
	refusalTests{
		"unmarked, with the variable":         {marked(byVariable, unmarked), want},
		"unmarked, where domains have labels": {marked(hooktest.Domains(`[{name: a, nodeLabels: {k: v}}]`), unmarked), want},
		"marked before the variable was set":  {marked(byVariable, map[string]string{api.DomainAnnotation: ""}), want},
		"marked before the variable changed":  {marked(byVariable, map[string]string{api.DomainAnnotation: "b", api.DomainFromAnnotation: api.FromVariable}), want},
		"marked before its override went":     {marked(nil, map[string]string{api.DomainAnnotation: "b", api.DomainFromAnnotation: api.FromOverride}), want},
	}.run(t)
}

func TestWithHooksOnlyTheVariableGivesTheDomain(t *testing.T) {
	unmarked := map[string]string{}
	req := hooktest.Topology{
		Variables: hooktest.Domains(`[{name: a, nodeLabels: {in: a}}, {name: b, nodeLabels: {in: b}}]`).With("failureDomain", "a"),
		Workers: []hooktest.Worker{
			{Name: "by-variable", Annotations: unmarked},
			{Name: "by-override", Annotations: unmarked, Overrides: hooktest.Variables{"failureDomain": "b"}},
			{Name: "by-mark", Domain: "b"},
		},
	}.Request()
	resp := &runtimehooksv1.GeneratePatchesResponse{}
	hooks.Handler{HooksOnly: true}.GeneratePatches(t.Context(), req, resp)

	got := map[string]string{}
	for _, item := range resp.Items {
		got[string(item.UID)] = string(item.Patch)
	}
	in := func(domain string) string {
		return `[{"op":"add","path":"/spec/template/spec/joinConfiguration",` +
			`"value":{"nodeRegistration":{"kubeletExtraArgs":[{"name":"node-labels","value":"in=` + domain + `"}]}}}]`
	}
	assert.Equal(t, map[string]string{"by-variable/bootstrap": in("a"), "by-override/bootstrap": in("b"), "by-mark/bootstrap": in("b")}, got, resp.Message)
}
