package strict

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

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
		if err := (&ruler{budget: maxBytes, unique: true}).measure(&document, 0); err != nil {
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

// Screen holds a stream of documents to the same bounds, before another decoder expands it. A repeated
// key is refused in the documents whose apiVersion matters. A syntax error is returned by itself,
// since that decoder may also read what is not YAML.
func Screen(text []byte, maxBytes int, matters func(apiVersion string) bool) (refused, syntax error) {
	decoder, r := yamlv3.NewDecoder(bytes.NewReader(text)), ruler{budget: maxBytes}
	for {
		var document yamlv3.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		top := document.Content[0].Content
		i := slices.IndexFunc(top, func(n *yamlv3.Node) bool { return n.Value == "apiVersion" })
		r.unique = i >= 0 && i+1 < len(top) && matters(top[i+1].Value)
		if err := r.measure(&document, 0); err != nil {
			return err, nil
		}
	}
}

// ruler walks a document as its aliases would expand it, without building anything.
type ruler struct {
	budget int
	// unique refuses a repeated key.
	unique bool
}

func (r *ruler) measure(node *yamlv3.Node, depth int) error {
	if node.Kind == yamlv3.AliasNode {
		node = node.Alias
	}
	if depth > MaxDepth {
		return fmt.Errorf("line %d: nested more than %d levels deep; flatten it", node.Line, MaxDepth)
	}
	if r.budget -= 1 + len(node.Value); r.budget < 0 {
		return errors.New("too large once its aliases are expanded; use fewer of them")
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		if r.unique && node.Kind == yamlv3.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if keys[child.Value] {
				return fmt.Errorf("line %d: the key %q appears twice; keep one", child.Line, child.Value)
			}
			keys[child.Value] = true
		}
		if err := r.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
