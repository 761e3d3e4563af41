package strict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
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
		budget := maxBytes
		if err := measure(&document, 0, &budget); err != nil {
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

// measure walks the document as its aliases would expand it, without building anything. It also
// refuses a repeated key.
func measure(node *yamlv3.Node, depth int, budget *int) error {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if depth > MaxDepth {
		return fmt.Errorf("line %d: nested more than %d levels deep; flatten it", node.Line, MaxDepth)
	}
	if *budget -= 1 + len(node.Value); *budget < 0 {
		return errors.New("too large once its aliases are expanded; use fewer of them")
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if keys[child.Value] {
				return fmt.Errorf("line %d: the key %q appears twice; keep one", child.Line, child.Value)
			}
			keys[child.Value] = true
		}
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}
