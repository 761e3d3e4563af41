package hooks_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/handlers/hooks"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func discover(t *testing.T, settings map[string]string) *runtimehooksv1.DiscoverVariablesResponse {
	resp := &runtimehooksv1.DiscoverVariablesResponse{}
	hooks.Handler{}.DiscoverVariables(t.Context(), &runtimehooksv1.DiscoverVariablesRequest{CommonRequest: runtimehooksv1.CommonRequest{Settings: settings}}, resp)
	return resp
}

func TestDiscoveredVariablesAreOptional(t *testing.T) {
	for name, test := range map[string]struct {
		settings map[string]string
		want     []string
	}{
		"no settings": {nil, []string{"placement", "failureDomain"}},
		"classes":     {hooktest.Classes(`{default: a, classes: [{name: a}]}`), []string{"placement", "failureDomain", "controlPlaneClass"}},
	} {
		t.Run(name, func(t *testing.T) {
			resp := discover(t, test.settings)
			require.Equal(t, runtimehooksv1.ResponseStatusSuccess, resp.Status, resp.Message)
			var names []string
			for _, variable := range resp.Variables {
				names = append(names, variable.Name)
				schema := variable.Schema.OpenAPIV3Schema
				assert.Equal(t, new(false), variable.Required, variable.Name)
				assert.NotEmpty(t, schema.Description, variable.Name)
				// Cluster API would write a default into every Cluster of the class.
				assert.Equal(t, variable.Name == "controlPlaneClass", schema.Default != nil, variable.Name)
			}
			assert.Equal(t, test.want, names)
		})
	}
}

func TestControlPlaneClassIsASortedEnumWithTheDefault(t *testing.T) {
	resp := discover(t, hooktest.Classes(`{default: standard, classes: [{name: standard}, {name: large}, {name: "1"}]}`))
	require.Len(t, resp.Variables, 3, resp.Message)
	schema := resp.Variables[2].Schema.OpenAPIV3Schema
	schema.Description = ""
	data, err := json.Marshal(schema)
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "string", "enum": ["1", "large", "standard"], "default": "standard"}`, string(data))
}

func TestBadSettingsFailEveryHookAlike(t *testing.T) {
	topology := hooktest.Topology{Settings: hooktest.Classes(`{classes: [{name: a}, {name: a}]}`)}
	want := []string{
		`settings[controlPlaneClasses].classes[1].name: Invalid value: "a": an earlier class has this name; rename or remove one [Duplicate]`,
		`settings[controlPlaneClasses].default: Required value: name the class of a Cluster that chooses none; use one of: a [InvalidSettings]`,
	}
	resp := discover(t, topology.Settings)
	hooktest.AssertFailure(t, resp, want...)
	assert.Empty(t, resp.Variables)
	assertBothRefuse(t, topology.Request(), want...)
}
