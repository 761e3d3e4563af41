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
		if err := (&limitChecker{bytesLeft: maxBytes}).check(&document, 0, true); err != nil {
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

// Screen checks YAML against the limits of YAMLToJSON, before another decoder expands it. A repeated key is refused only in objects
// for whose apiVersion needsUniqueKeys is true. A syntax error is returned separately, and means that the text was not fully checked.
func Screen(text []byte, maxBytes int, needsUniqueKeys func(apiVersion string) bool) (refused, syntax error) {
	decoder, c := yamlv3.NewDecoder(bytes.NewReader(text)), limitChecker{bytesLeft: maxBytes, needsUniqueKeys: needsUniqueKeys}
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if err := c.check(&document, 0, false); err != nil {
			return err, nil
		}
	}
}

// ScreenJSON is Screen for one JSON value, which need not be YAML.
func ScreenJSON(text []byte, needsUniqueKeys func(apiVersion string) bool) error {
	var value any
	repeated, err := kjson.UnmarshalStrict(text, &value, kjson.DisallowDuplicateFields)
	fields, _ := value.(map[string]any)
	switch apiVersion, _ := fields["apiVersion"].(string); {
	case err != nil:
		return err
	case depthOf(value) > MaxDepth:
		return errTooDeep
	case len(repeated) > 0 && (needsUniqueKeys(apiVersion) || fields["kind"] == "List"):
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

// limitChecker checks the size and depth that a document would have with its aliases expanded, without expanding them.
type limitChecker struct {
	bytesLeft       int
	needsUniqueKeys func(apiVersion string) bool
}

// check walks a node. It refuses a repeated key if unique is set, or within an object for which needsUniqueKeys is true.
func (c *limitChecker) check(node *yamlv3.Node, depth int, unique bool) error {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if depth > MaxDepth {
		return fmt.Errorf("line %d: %w", node.Line, errTooDeep)
	}
	c.bytesLeft -= 1 + len(node.Value)
	if c.bytesLeft < 0 {
		return errors.New("too large once its aliases are expanded; use fewer of them")
	}
	if apiVersion, found := apiVersionOf(node); found && !unique {
		unique = c.needsUniqueKeys(apiVersion)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		isKey := node.Kind == yamlv3.MappingNode && i%2 == 0
		if unique && isKey && child.Tag != "!!merge" {
			if keys[child.Value] {
				return fmt.Errorf("line %d: the key %q appears twice; keep one", child.Line, child.Value)
			}
			keys[child.Value] = true
		}
		if err := c.check(child, depth+1, unique); err != nil {
			return err
		}
	}
	return nil
}

func apiVersionOf(node *yamlv3.Node) (apiVersion string, found bool) {
	i := slices.IndexFunc(node.Content, func(n *yamlv3.Node) bool { return n.Value == "apiVersion" })
	if i < 0 || i+1 == len(node.Content) {
		return "", false
	}
	return node.Content[i+1].Value, true
}
