package classes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/classes"
)

func TestADerivedClassKeepsTheFieldsOfANewerClusterAPI(t *testing.T) {
	read := func(text string) (value any) {
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return value
	}
	stored := read(`{new: 1, workers: [{class: w, new: 2}], controlPlane: {template: a, machines: m, new: 3},
		patches: [{name: skipped, new: 4}, {name: cut, new: 5, definitions: [{kind: A}, {kind: B, new: 6}]}]}`)
	known := read(`{workers: [{class: w}], controlPlane: {template: a, machines: m}, patches: [{name: skipped}, {name: cut, definitions: [{kind: A}, {kind: B}]}]}`)
	derived := read(`{workers: [{class: w}], controlPlane: {template: b}, patches: [{name: cut, definitions: [{kind: B}]}, {name: own}]}`)
	assert.Equal(t, read(`{new: 1, workers: [{class: w, new: 2}], controlPlane: {template: b, new: 3},
		patches: [{name: cut, new: 5, definitions: [{kind: B, new: 6}]}, {name: own}]}`), classes.KeepUnknownFields(stored, known, derived))
}
