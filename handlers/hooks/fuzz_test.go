package hooks_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

// assertHarmless holds for any answer: no panic was recovered, and a terminal only shows the message.
func assertHarmless(t *testing.T, resp runtimehooksv1.ResponseObject) {
	t.Helper()
	assert.NotContains(t, resp.GetMessage(), "faultline has a bug")
	assert.Equal(t, -1, strings.IndexFunc(resp.GetMessage(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }), "%q", resp.GetMessage())
	assert.Less(t, len(resp.GetMessage()), 32<<10)
}

// answer calls both hooks, and returns the patched request if there is one.
func answer(t *testing.T, req *runtimehooksv1.GeneratePatchesRequest) *runtimehooksv1.GeneratePatchesRequest {
	resp := caller.Generate(t, req)
	assertHarmless(t, resp)
	assertHarmless(t, caller.Validate(t, hooktest.Validation(req)))
	require.Equal(t, resp, caller.Generate(t, req))
	if resp.Status != runtimehooksv1.ResponseStatusSuccess {
		return nil
	}
	return caller.Patched(t, req)
}

func FuzzSettings(f *testing.F) {
	f.Add("default: a\nclasses:\n- &a {name: a, machineSpec: {x: {y: null}}, controlPlaneSpec: {z: [1]}}\n- {<<: *a, name: b, skipPatches: [p]}", "a.b,c")
	f.Add("{default: \"\x1b[2J\", classes: &c [*c]}", "{{ .x }}")
	f.Fuzz(func(t *testing.T, classes, fields string) {
		settings := map[string]string{"controlPlaneClasses": classes, "domainMachineFields": fields}
		discovered := &runtimehooksv1.DiscoverVariablesResponse{}
		hooks.Handler{}.DiscoverVariables(t.Context(), &runtimehooksv1.DiscoverVariablesRequest{CommonRequest: runtimehooksv1.CommonRequest{Settings: settings}}, discovered)
		assertHarmless(t, discovered)
		_, err := json.Marshal(discovered)
		require.NoError(t, err)
		answer(t, hooktest.Topology{Settings: settings}.Request())
	})
}

func FuzzPlacement(f *testing.F) {
	f.Add([]byte(`{"failureDomains":[{"name":"fd0","nodeLabels":{"a":"b"},"machineSpec":{"memorySize":"1Gi"}},{"name":"fd1","controlPlane":false}],"rebalanceControlPlane":true}`), "fd1")
	f.Add([]byte(`{"enableStorageGroups":true,"workerPools":[{"name":"p","class":"w","autoscaling":{"min":0,"max":1},"replaces":"q"}]}`), "")
	f.Fuzz(func(t *testing.T, placement []byte, evacuate string) {
		if !json.Valid(placement) {
			return // Cluster API's server decodes the request first
		}
		topology := hooktest.Large(1)
		topology.Evacuate, topology.Variables = evacuate, hooktest.Variables{api.PlacementVariable: string(placement)}
		answer(t, topology.Request())
	})
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte(encode(hooktest.Topology{
		Cluster: hooktest.NutanixCluster(""), Variables: hooktest.Domains("[{name: a, nodeLabels: {k: v}}]"), Workers: []hooktest.Worker{{Name: "md", Domain: "a"}},
	}.Request())))
	f.Fuzz(func(t *testing.T, data []byte) {
		req := &runtimehooksv1.GeneratePatchesRequest{}
		if json.Unmarshal(data, req) != nil {
			return
		}
		resp := caller.Generate(t, req)
		assertHarmless(t, resp)
		assertHarmless(t, caller.Validate(t, hooktest.Validation(req)))
		require.Equal(t, resp, caller.Generate(t, req))
	})
}

// Text that is taken ends up in just the place that it was written for.
func FuzzTextStaysText(f *testing.F) {
	f.Add("1", "rack", "r1", "a/b~c")
	f.Add("a/~1", "k", "v,other=1 --root-dir=/", "../x")
	f.Add("\x1b]0;x", "{{ .builtin }}", "{{ x }}", "\"")
	f.Fuzz(func(t *testing.T, domain, key, value, nested string) {
		if !utf8.ValidString(domain + " " + key + " " + value + " " + nested) {
			return // JSON cannot carry it
		}
		topology := hooktest.Topology{
			Settings:  map[string]string{"domainMachineFields": "tags"},
			Variables: hooktest.Variables{api.PlacementVariable: encode(object{"failureDomains": []object{{"name": domain, "nodeLabels": object{key: value}, "machineSpec": object{"tags": object{nested: value}}}}})},
			Cluster:   hooktest.Infrastructure("AzureClusterTemplate", "v1beta1", "{failureDomains: {}}"),
			Machine:   hooktest.AcmeMachine("{tags: {}}"),
			Workers:   []hooktest.Worker{{Name: "md", Domain: domain}},
		}
		if answer(t, topology.Request()) == nil {
			return
		}
		require.Regexp(t, `^[\w./-]+=[\w.-]*$`, key+"="+value)
		caller.AssertPatched(t, topology, hooktest.Changes{
			hooktest.Cluster: hooktest.Infrastructure("AzureClusterTemplate", "v1beta1", encode(object{"failureDomains": object{domain: object{"controlPlane": true}}})),
			"md/machine":     hooktest.AcmeMachine(encode(object{"tags": object{nested: value}})),
			"md/bootstrap": hooktest.KubeadmConfig("v1beta2",
				encode(object{"joinConfiguration": object{"nodeRegistration": object{"kubeletExtraArgs": []object{{"name": "node-labels", "value": key + "=" + value}}}}})),
		})
	})
}
