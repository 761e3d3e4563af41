package explain_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/commands/explain"
)

func TestAFieldIsDescribed(t *testing.T) {
	text, err := explain.Text("placement.workerPools[db]", false)
	require.NoError(t, err)
	assert.Contains(t, text, "FIELD: placement.workerPools[db] <[]Object>\nmost items: 200\n\nDESCRIPTION:\n    workerPools are groups of workers that spread over domains.")
	assert.Contains(t, text, "\n  class\t<string> -required-\n")

	text, err = explain.Text("", true)
	require.NoError(t, err)
	assert.Contains(t, text, "\n  placement\t<Object>\n    allowQuorumRisk\t<boolean>\n")

	_, err = explain.Text("placement.workerPool", false)
	assert.ErrorContains(t, err, `placement has no field "workerPool"; did you mean "workerPools"?`)
	assert.Equal(t, []string{"placement.rollout.after", "placement.rollout.approval", "placement.rollout.checks", "placement.rollout.freezes",
		"placement.rollout.order", "placement.rollout.soakSeconds", "placement.rollout.strategy", "placement.rollout.waitForWorkloads", "placement.rollout.windows"}, explain.Complete("placement.rollout.s"))
}

func TestTheSchemaTakesTheExamplesAndFindsMistakes(t *testing.T) {
	decode := func(text []byte) any {
		var value any
		require.NoError(t, yaml.Unmarshal(text, &value))
		return value
	}
	root, err := explain.JSONSchema("")
	require.NoError(t, err)
	data, err := json.Marshal(root)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, errors.Join(err, compiler.AddResource("faultline.json", decode(data))))
	schema, err := compiler.Compile("faultline.json")
	require.NoError(t, err)

	examples, err := filepath.Glob("../../../examples/*/*.yaml")
	require.NoError(t, err)
	for _, path := range examples {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			assert.NoError(t, schema.Validate(decode([]byte(document))), path)
		}
	}
	cluster, err := os.ReadFile("../../../examples/dev/cluster.yaml")
	require.NoError(t, err)
	for right, wrong := range map[string]string{"replicas: 7": "replica: 7", "controlPlane: false": "weight: 1001", "value: edge": "value: [edge]"} {
		assert.Error(t, schema.Validate(decode([]byte(strings.Replace(string(cluster), right, wrong, 1)))), wrong)
	}
}
