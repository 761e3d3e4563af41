package explain

import (
	"encoding/json"
	"io"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/internal/encode"
)

// Node is a JSON Schema of draft 7, as far as the variables need one.
type Node struct {
	Schema               string                 `json:"$schema,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 string                 `json:"type,omitempty"`
	Const                string                 `json:"const,omitempty"`
	Enum                 []apiextensionsv1.JSON `json:"enum,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	Minimum              *int64                 `json:"minimum,omitempty"`
	Maximum              *int64                 `json:"maximum,omitempty"`
	MinLength            *int64                 `json:"minLength,omitempty"`
	MaxLength            *int64                 `json:"maxLength,omitempty"`
	MinItems             *int64                 `json:"minItems,omitempty"`
	MaxItems             *int64                 `json:"maxItems,omitempty"`
	MinProperties        *int64                 `json:"minProperties,omitempty"`
	MaxProperties        *int64                 `json:"maxProperties,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Properties           map[string]*Node       `json:"properties,omitempty"`
	AdditionalProperties json.RawMessage        `json:"additionalProperties,omitempty"`
	Items                *Node                  `json:"items,omitempty"`
	AnyOf                []*Node                `json:"anyOf,omitempty"`
	AllOf                []*Node                `json:"allOf,omitempty"`
	If                   *Node                  `json:"if,omitempty"`
	Then                 *Node                  `json:"then,omitempty"`
	Definitions          map[string]*Node       `json:"definitions,omitempty"`
}

// JSONSchema returns that of a field, and for "" that of a manifest. It checks faultline's variables in a Cluster and takes
// anything else, so it can be set for a whole repository.
func JSONSchema(path string) (*Node, error) {
	s, err := find(path)
	root := convert(s)
	if path == "" {
		root = manifest(root.Properties)
	}
	root.Schema = "http://json-schema.org/draft-07/schema#"
	return root, err
}

func convert(s schema) *Node {
	n := &Node{
		Description: s.Description, Type: s.Type, Enum: s.Enum, Pattern: s.Pattern, Minimum: s.Minimum, Maximum: s.Maximum, MinLength: s.MinLength, MaxLength: s.MaxLength,
		MinItems: s.MinItems, MaxItems: s.MaxItems, MinProperties: s.MinProperties, MaxProperties: s.MaxProperties, Required: s.Required, Properties: map[string]*Node{},
	}
	for name, child := range s.Properties {
		n.Properties[name] = convert(child)
	}
	switch {
	case s.Items != nil:
		n.Items = convert(*s.Items)
	case s.AdditionalProperties != nil:
		n.AdditionalProperties, _ = json.Marshal(convert(*s.AdditionalProperties)) // a Node always encodes
	case ptr.Deref(s.XIntOrString, false):
		n.AnyOf = []*Node{{Type: "integer"}, {Type: "string"}}
	case len(s.Properties) > 0 && !ptr.Deref(s.XPreserveUnknownFields, false):
		n.AdditionalProperties = json.RawMessage("false")
	}
	return n
}

func manifest(definitions map[string]*Node) *Node {
	with := func(key string, child *Node) *Node { return &Node{Properties: map[string]*Node{key: child}} }
	is := func(key, value string) *Node {
		n := with(key, &Node{Const: value})
		n.Required = []string{key}
		return n
	}
	variable := &Node{}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		variable.AllOf = append(variable.AllOf, &Node{If: is("name", name), Then: with("value", &Node{Ref: "#/definitions/" + name})})
	}
	overrides := with("variables", with("overrides", &Node{Items: variable}))
	topology := &Node{Properties: map[string]*Node{
		"variables": {Items: variable}, "controlPlane": overrides, "workers": with("machineDeployments", &Node{Items: overrides}),
	}}
	return &Node{If: is("kind", clusterv1.ClusterKind), Then: with("spec", with("topology", topology)), Definitions: definitions}
}

// PrintJSONSchema prints what JSONSchema returns.
func PrintJSONSchema(out io.Writer, path string) error {
	schema, err := JSONSchema(path)
	if err != nil {
		return err
	}
	return encode.To(out, "json", schema)
}
