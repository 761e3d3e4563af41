package hooks_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

const malformed = `; Cluster API sends no such request, so check what is calling faultline [MalformedRequest]`

func TestMalformedTemplates(t *testing.T) {
	for name, raw := range map[string]string{
		"nothing": ``, "null": `null`, "a list": `[]`, "no kind": `{"spec":{}}`, "a number as kind": `{"kind":1}`, "cut short": `{"kind":"A"`,
		"nested without end": `{"kind":"A","spec":` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			req := hooktest.Topology{Variables: hooktest.Domains(`[{name: a}]`)}.Request()
			req.Items[2].Object.Raw = []byte(raw)
			assertBothRefuse(t, req, `items[2]: Forbidden: not a Kubernetes object`+malformed)
		})
	}
}

func TestMalformedBuiltins(t *testing.T) {
	t.Run("the cluster's", func(t *testing.T) {
		req := hooktest.Topology{}.Request()
		req.Variables[0].Value.Raw = nil
		assertBothRefuse(t, req, `variables[builtin]: Forbidden: it cannot be read`+malformed)
	})
	t.Run("a worker's", func(t *testing.T) {
		req := hooktest.Topology{Workers: []hooktest.Worker{{Name: "md-0"}}}.Request().DeepCopy()
		req.Items[4].Variables[0].Value.Raw = []byte(`{`)
		assertBothRefuse(t, req, `items[4]: Forbidden: its builtin variable cannot be read`+malformed)
	})
}

func TestNullItem(t *testing.T) {
	req := hooktest.Validation(hooktest.Topology{}.Request())
	req.Items[1] = nil
	hooktest.AssertFailure(t, caller.Validate(t, req), `items[1]: Forbidden: null`+malformed)
}

func TestPanicBecomesAFailure(t *testing.T) {
	const want = `request: Internal error: faultline has a bug; please report it with its log [InternalError]`
	hooktest.AssertFailure(t, caller.Generate(t, nil), want)
	hooktest.AssertFailure(t, caller.Validate(t, nil), want)
}

func TestEmptyRequestGetsNoPatch(t *testing.T) {
	resp := caller.Generate(t, &runtimehooksv1.GeneratePatchesRequest{})
	assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, resp.Status, resp.Message)
	assert.Empty(t, resp.Items)
}

func TestMachinePoolsAreLeftAlone(t *testing.T) {
	req := hooktest.Topology{
		Variables: hooktest.Domains(`[{name: a, nodeLabels: {k: v}}]`).With("failureDomain", "a"),
		Workers:   []hooktest.Worker{{Name: "pool", Domain: "a", Machine: hooktest.AcmeMachine(`{failureDomain: z}`)}},
	}.Request()
	req.Items[3].HolderReference.Kind, req.Items[4].HolderReference.Kind = "MachinePool", "MachinePool"
	assert.Equal(t, req, caller.Patched(t, req))
	assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, caller.Validate(t, hooktest.Validation(req)).Status)
}

func TestControlPlaneOfTheOlderContractIsRecognised(t *testing.T) {
	req := hooktest.Topology{Settings: hooktest.Classes(`{default: a, classes: [{name: a, machineSpec: {size: 8}}]}`)}.Request()
	require.EqualValues(t, hooktest.ControlPlaneMachine, req.Items[2].UID)
	req.Items[2].HolderReference.FieldPath = "spec.machineTemplate.infrastructureRef"
	assert.JSONEq(t, string(hooktest.AcmeMachine(`{size: 8}`).JSON()), string(caller.Patched(t, req).Items[2].Object.Raw))
}
