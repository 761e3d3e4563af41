package hooktest

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/server"
)

// Caller calls the hooks. Each test package hands them in, since nothing under internal imports a handler.
type Caller struct {
	Hooks interface {
		GeneratePatches(context.Context, *runtimehooksv1.GeneratePatchesRequest, *runtimehooksv1.GeneratePatchesResponse)
		ValidateTopology(context.Context, *runtimehooksv1.ValidateTopologyRequest, *runtimehooksv1.ValidateTopologyResponse)
		Register(*server.Server) error
	}
}

// Generate calls GeneratePatches.
func (c Caller) Generate(t testing.TB, req *runtimehooksv1.GeneratePatchesRequest) *runtimehooksv1.GeneratePatchesResponse {
	resp := &runtimehooksv1.GeneratePatchesResponse{}
	c.Hooks.GeneratePatches(t.Context(), req, resp)
	return resp
}

// Validate calls ValidateTopology.
func (c Caller) Validate(t testing.TB, req *runtimehooksv1.ValidateTopologyRequest) *runtimehooksv1.ValidateTopologyResponse {
	resp := &runtimehooksv1.ValidateTopologyResponse{}
	c.Hooks.ValidateTopology(t.Context(), req, resp)
	return resp
}

// Patched calls GeneratePatches, which must succeed, and returns the request with the answer applied.
func (c Caller) Patched(t testing.TB, req *runtimehooksv1.GeneratePatchesRequest) *runtimehooksv1.GeneratePatchesRequest {
	t.Helper()
	resp := c.Generate(t, req)
	require.Equal(t, runtimehooksv1.ResponseStatusSuccess, resp.Status, resp.Message)
	patched := req.DeepCopy()
	for _, answer := range resp.Items {
		i := slices.IndexFunc(patched.Items, func(item runtimehooksv1.GeneratePatchesRequestItem) bool { return item.UID == answer.UID })
		require.NotEqual(t, -1, i, "no item has the UID %q", answer.UID)
		require.Equal(t, runtimehooksv1.JSONPatchType, answer.PatchType)
		patch, err := jsonpatch.DecodePatch(answer.Patch)
		require.NoError(t, err)
		patched.Items[i].Object.Raw, err = patch.Apply(patched.Items[i].Object.Raw)
		require.NoError(t, err, "applying %s", answer.Patch)
	}
	return patched
}

// Changes are the templates that are to change, as they are to end up, by their items' UIDs.
type Changes map[string]Template

// AssertPatched compares every whole template after patching: those not in want must stay as they
// are. The result must pass ValidateTopology and need no further patch.
func (c Caller) AssertPatched(t testing.TB, topology Topology, want Changes) {
	t.Helper()
	req := topology.Request()
	patched := c.Patched(t, req)
	compared := 0
	for i, item := range req.Items {
		expected := item.Object.Raw
		if template, changes := want[string(item.UID)]; changes {
			expected = template.JSON()
			compared++
		}
		assert.Equal(t, Canonical(t, expected), Canonical(t, patched.Items[i].Object.Raw), item.UID)
	}
	assert.Len(t, want, compared, "a change names no item")
	verdict := c.Validate(t, Validation(patched))
	assert.Equal(t, runtimehooksv1.ResponseStatusSuccess, verdict.Status, verdict.Message)
	assert.Empty(t, c.Generate(t, patched).Items, "a second pass")
}

// AssertRefused checks the whole message, line by line, with which GeneratePatches refuses.
func (c Caller) AssertRefused(t testing.TB, topology Topology, lines ...string) {
	t.Helper()
	resp := c.Generate(t, topology.Request())
	AssertFailure(t, resp, lines...)
	assert.Empty(t, resp.Items)
}

// AssertInvalid checks the whole message with which ValidateTopology refuses the patched templates.
func (c Caller) AssertInvalid(t testing.TB, topology Topology, lines ...string) {
	t.Helper()
	AssertFailure(t, c.Validate(t, Validation(c.Patched(t, topology.Request()))), lines...)
}

// AssertFailure checks that a response is a Failure with exactly these lines.
func AssertFailure(t testing.TB, resp runtimehooksv1.ResponseObject, lines ...string) {
	t.Helper()
	assert.Equal(t, runtimehooksv1.ResponseStatusFailure, resp.GetStatus())
	assert.Equal(t, strings.Join(lines, "\n"), resp.GetMessage())
}

// Canonical formats JSON for comparing. Unlike assert.JSONEq, it does not round large integers.
func Canonical(t testing.TB, data []byte) string {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	require.NoError(t, decoder.Decode(&value))
	formatted, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	return string(formatted)
}
