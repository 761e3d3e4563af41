package merge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/handlers/plan/merge"
)

const schema = `{type: object, properties: {apiVersion: {type: string}, kind: {type: string}, metadata: {type: object}, spec: {type: object, properties: {
  size: {type: string, default: small}, image: {type: string}, zone: {type: string},
  disks: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: {type: string}}}}}}}}`

func object(t *testing.T, metadata, spec string) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a, %s}, spec: %s}", metadata, spec), o))
	return o
}

// Each stored object was written with an image, the disk one and the annotation mine. Others have added the rest.
func TestAnApplyRemovesOnlyWhatItsWriterHadWritten(t *testing.T) {
	root := &apiextensionsv1.JSONSchemaProps{}
	require.NoError(t, yaml.Unmarshal([]byte(schema), root))
	kind, err := merge.NewKind(root)
	require.NoError(t, err)
	const (
		owned = `managedFields: [{manager: m, operation: %s, apiVersion: example.com/%s, fieldsV1: {"f:metadata": {"f:annotations": {"f:mine": {}}},
		  "f:spec": {"f:image": {}, "f:disks": {'k:{"name":"one"}': {".": {}, "f:name": {}}}}}}]`
		annotations = "annotations: {mine: x, theirs: x}, "
		recorded    = `annotations: {mine: x, theirs: x, kubectl.kubernetes.io/last-applied-configuration:
		  '{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a", "annotations": {"mine": "x"}}, "spec": {"image": "old", "disks": [{"name": "one"}]}}'}`
	)
	for name, test := range map[string]struct{ metadata, want, annotations string }{
		"server-side":     {annotations + fmt.Sprintf(owned, "Apply", "v1"), "{size: large, zone: z, disks: [{name: one}, {name: two}]}", "theirs"},
		"client-side":     {recorded, "{size: large, zone: z, disks: [{name: one}]}", "theirs"},
		"created":         {annotations + fmt.Sprintf(owned, "Update", "v1"), "{size: large, zone: z, disks: [{name: one}]}", "theirs"},
		"another version": {annotations + fmt.Sprintf(owned, "Apply", "v0"), "{size: small, disks: [{name: one}]}", "mine theirs"},
	} {
		stored := object(t, strings.ReplaceAll(test.metadata, "\t", ""), "{size: large, image: old, zone: z, disks: [{name: one}, {name: two}]}")
		got, err := kind.Apply(stored, object(t, "", "{disks: [{name: one}]}"))
		require.NoError(t, err, name)
		assert.Equal(t, object(t, "", test.want).Object["spec"], got.Object["spec"], name)
		assert.Equal(t, test.annotations, strings.Join(sets.List(sets.KeySet(got.GetAnnotations()).Delete(corev1.LastAppliedConfigAnnotation)), " "), name)
	}

	got, err := kind.Apply(nil, object(t, "", "{unknown: 1}"))
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"size": "small"}, got.Object["spec"])
	_, err = kind.Apply(got, object(t, "", "{image: 1}"))
	assert.ErrorContains(t, err, ".spec.image: expected string")
}
