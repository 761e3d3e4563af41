package hooks_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func TestPatchesApplyAndASecondPassChangesNothing(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		topology, _ := r.topology()
		patched := caller.Patched(t, topology.Request())
		again := caller.Generate(t, patched)
		assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, again.Status, again.Message)
		assert.Empty(t, again.Items)
		verdict := caller.Validate(t, hooktest.Validation(patched))
		assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, verdict.Status, verdict.Message)
	})
}

func TestSameRequestGivesTheSameBytes(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		topology, declared := r.topology()
		req := topology.Request()
		want := encode(caller.Generate(t, req))
		assert.Equal(t, topology.Request(), req, "the request was changed")
		assert.Equal(t, want, encode(caller.Generate(t, req)))

		topology.Variables = hooktest.Domains(encode(shuffled(r, declared)))
		assert.Equal(t, want, encode(caller.Generate(t, topology.Request())), "with the domains reordered")
	})
}

// Cluster API lists the workers in map order.
func TestOrderOfItemsDoesNotMatter(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		topology, _ := r.topology()
		req := topology.Request()
		want := caller.Generate(t, req).Items
		req.Items = shuffled(r, req.Items)
		assert.ElementsMatch(t, want, caller.Generate(t, req).Items)
	})
}

func TestUnknownFieldsAndLargeIntegersSurvive(t *testing.T) {
	space := regexp.MustCompile(`\s`)
	flat := func(t *testing.T, data []byte) string { return space.ReplaceAllString(hooktest.Canonical(t, data), "") }
	field := strings.TrimSuffix(flat(t, []byte("{"+unknown+"}"))[1:], "}")
	forSeeds(t, func(t *testing.T, r random) {
		topology, _ := r.topology()
		req := topology.Request()
		for i, item := range caller.Patched(t, req).Items {
			before := strings.Count(flat(t, req.Items[i].Object.Raw), field)
			require.Positive(t, before)
			assert.Equal(t, before, strings.Count(flat(t, item.Object.Raw), field), "%s", item.Object.Raw)
		}
	})
}

func TestEditingADomainChangesItsWorkersAlone(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		topology, declared := r.topology()
		before := caller.Patched(t, topology.Request())
		edited := oneOf(r, declared...)
		edited["nodeLabels"] = object{"edited": "yes"}
		topology.Variables = hooktest.Domains(encode(declared))

		var want, changed []string
		for _, w := range topology.Workers {
			if w.Domain == edited["name"] {
				want = append(want, w.Name+"/bootstrap")
			}
		}
		for i, item := range caller.Patched(t, topology.Request()).Items {
			if string(item.Object.Raw) != string(before.Items[i].Object.Raw) {
				changed = append(changed, string(item.UID))
			}
		}
		assert.Equal(t, want, changed)
	})
}

func TestOverlayAgreesWithAMergePatchLibrary(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		spec, overlay := encode(r.object(4, false)), encode(r.object(4, true))
		want, err := jsonpatch.MergePatch([]byte(spec), []byte(overlay))
		require.NoError(t, err)
		caller.AssertPatched(t, hooktest.Topology{
			Settings: hooktest.Classes(`{default: a, classes: [{name: a, machineSpec: ` + overlay + `}]}`),
			Machine:  hooktest.AcmeMachine(spec),
		}, hooktest.Changes{hooktest.ControlPlaneMachine: hooktest.AcmeMachine(string(want))})
	})
}

func TestValuesOfTheWrongTypeCauseNoPanic(t *testing.T) {
	forSeeds(t, func(t *testing.T, r random) {
		topology, _ := r.topology()
		req := topology.Request()
		damage := func(raw *[]byte) {
			var value any
			require.NoError(t, json.Unmarshal(*raw, &value))
			*raw = []byte(encode(r.damage(value)))
		}
		// One part at a time, since the first refusal would shield the others.
		for i := range req.Items {
			damaged := req.DeepCopy()
			damage(&damaged.Items[i].Object.Raw)
			assertSurvives(t, damaged)
			for j := range req.Items[i].Variables {
				damaged = req.DeepCopy()
				damage(&damaged.Items[i].Variables[j].Value.Raw)
				assertSurvives(t, damaged)
			}
		}
		for i := range req.Variables {
			damaged := req.DeepCopy()
			damage(&damaged.Variables[i].Value.Raw)
			assertSurvives(t, damaged)
		}
	})
}

// assertSurvives expects a refusal that is not a recovered panic, or else patches that apply.
func assertSurvives(t *testing.T, req *runtimehooksv1.GeneratePatchesRequest) {
	t.Helper()
	resp := caller.Generate(t, req)
	assert.NotContains(t, resp.Message, "[InternalError]")
	if resp.Status == runtimehooksv1.ResponseStatusSuccess {
		req = caller.Patched(t, req)
	}
	assert.NotContains(t, caller.Validate(t, hooktest.Validation(req)).Message, "[InternalError]")
}
