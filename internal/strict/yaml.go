package strict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// MaxDepth is the deepest nesting that faultline takes in what users write.
const MaxDepth = 64

// YAMLToJSON converts one YAML document. It refuses a second document, a repeated key, and a
// document that is nested too deeply or is larger than maxBytes once its aliases are expanded.
func YAMLToJSON(text []byte, maxBytes int) ([]byte, error) {
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	var value any
	for first := true; ; first = false {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !first && document.Content[0].Tag != "!!null" {
			return nil, fmt.Errorf("line %d: a second YAML document starts; join them into one", document.Line)
		}
		if err := (&ruler{budget: maxBytes}).measure(&document, 0, true); err != nil {
			return nil, err
		}
		if first {
			var err error
			if value, err = valueOf(document.Content[0]); err != nil {
				return nil, err
			}
		}
	}
	return json.Marshal(value)
}

// Screen holds YAML to the same bounds, before another decoder expands it. A repeated key is refused in the
// objects whose apiVersion matters. A syntax error is returned by itself: such a text has not been screened.
func Screen(text []byte, maxBytes int, matters func(apiVersion string) bool) (refused, syntax error) {
	decoder, r := yamlv3.NewDecoder(bytes.NewReader(text)), ruler{budget: maxBytes, matters: matters}
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if err := r.measure(&document, 0, false); err != nil {
			return err, nil
		}
	}
}

// ScreenJSON is Screen for one JSON value, which need not be YAML.
func ScreenJSON(text []byte, matters func(apiVersion string) bool) error {
	var value any
	repeated, err := kjson.UnmarshalStrict(text, &value, kjson.DisallowDuplicateFields)
	fields, _ := value.(map[string]any)
	switch apiVersion, _ := fields["apiVersion"].(string); {
	case err != nil:
		return err
	case depthOf(value) > MaxDepth:
		return errTooDeep
	case len(repeated) > 0 && (matters(apiVersion) || fields["kind"] == "List"):
		return fmt.Errorf("%w; keep one", repeated[0])
	}
	return nil
}

var errTooDeep = fmt.Errorf("nested more than %d levels deep; flatten it", MaxDepth)

func depthOf(value any) (depth int) {
	children, _ := value.([]any)
	if fields, isObject := value.(map[string]any); isObject {
		children = slices.Collect(maps.Values(fields))
	}
	for _, child := range children {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

// ruler walks a document as its aliases would expand it, without building anything.
type ruler struct {
	budget  int
	matters func(apiVersion string) bool
}

// measure refuses a repeated key where unique is set, and in an object that matters.
func (r *ruler) measure(node *yamlv3.Node, depth int, unique bool) error {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if depth > MaxDepth {
		return fmt.Errorf("line %d: %w", node.Line, errTooDeep)
	}
	if r.budget -= 1 + len(node.Value); r.budget < 0 {
		return errors.New("too large once its aliases are expanded; use fewer of them")
	}
	if i := slices.IndexFunc(node.Content, func(n *yamlv3.Node) bool { return n.Value == "apiVersion" }); !unique && i >= 0 && i+1 < len(node.Content) {
		unique = r.matters(node.Content[i+1].Value)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if unique && node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if keys[child.Value] {
				return fmt.Errorf("line %d: the key %q appears twice; keep one", child.Line, child.Value)
			}
			keys[child.Value] = true
		}
		if err := r.measure(child, depth+1, unique); err != nil {
			return err
		}
	}
	return nil
}
