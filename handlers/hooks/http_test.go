package hooks_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/server"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func FuzzDecodingIsThatOfEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		encode(hooktest.Large(1).Request()), `null`, `{"ITEMS": [null, {"object": null, "uid": "\ud800"}], "settings": {"a": "1", "a": "\xff"}}`,
		`{"items": [{"object": {}}], "items": [{"object": null, "variables": [{"value": [ 1 ]}]}]}`, `{"items": 1}`, `{} {}`, `{"variables": [{"value": tru}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want, got runtimehooksv1.GeneratePatchesRequest
		refused := json.Unmarshal(data, &want)
		err := hooks.DecodeRequest(iotest.HalfReader(bytes.NewReader(data)), &got)
		if require.Equal(t, refused == nil, err == nil, "%v, %v", refused, err); err == nil {
			require.Equal(t, want, got)
		}
	})
}

// Over HTTPS equal templates share their bytes, and the hooks take a shorter way.
func TestTheServerGivesTheBytesOfAPlainCall(t *testing.T) {
	s := caller.Serve(t, server.Options{}, nil)
	client := s.Client(t, s.Trust())
	refused := hooktest.Large(20)
	refused.Machine = hooktest.NutanixMachine("{failureDomain: a}")
	for _, topology := range []hooktest.Topology{hooktest.Large(20), refused, {}} {
		req := topology.Request()
		for i := range req.Items {
			req.Items[i].UID += "<&>\"\\\b\f\x7f\u2028é" // encoders differ in how they escape these
		}
		validation := hooktest.Validation(caller.Patched(t, req))
		for path, call := range map[string][2]string{
			"generatepatches/generate-patches":   {encode(req), encode(caller.Generate(t, req))},
			"validatetopology/validate-topology": {encode(validation), encode(caller.Validate(t, validation))},
		} {
			reply, err := client.Call(hooktest.HooksPath+path, strings.NewReader(call[0]))
			require.NoError(t, err)
			assert.Equal(t, call[1], string(reply.Body))
		}
	}
}

func TestAnAnswerPastTheLimitIsRefused(t *testing.T) {
	const line = "spec.topology.variables[placement].value.failureDomains[a]: Forbidden: the patches for the %d MachineDeployments would exceed the 20 MiB that Cluster API reads, " +
		"since each gets its own copy of its domain's machineSpec and nodeLabels; move what is large into the ClusterClass's templates, or use fewer MachineDeployments [AnswerTooLarge]"
	caller.AssertRefused(t, hooktest.Oversized(2000), fmt.Sprintf(line, 2000))
	assert.Less(t, len(encode(caller.Generate(t, hooktest.Oversized(150).Request()))), 20<<20)
	assert.Len(t, caller.Generate(t, hooktest.Oversized(150).Request()).Items, 150)

	// Here it is the templates' own labels that each patch repeats.
	joined := hooktest.Topology{Variables: hooktest.Domains("[{name: a, nodeLabels: {k: v}}]")}
	config := hooktest.KubeadmConfig("v1beta2", encode(object{"joinConfiguration": object{"nodeRegistration": object{"kubeletExtraArgs": []object{{"name": "v", "value": strings.Repeat("x", 1<<20)}}}}}))
	for i := range 16 {
		joined.Workers = append(joined.Workers, hooktest.Worker{Name: fmt.Sprint("md", i), Domain: "a", Bootstrap: config})
	}
	caller.AssertRefused(t, joined, fmt.Sprintf(line, 16))
}
