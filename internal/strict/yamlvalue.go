package strict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
)

// valueOf converts a node that limitChecker has passed to JSON's types. sigs.k8s.io/yaml is not used because it lets a
// merge overwrite the keys written before it, so "name: large" above "<<: *base" would be lost.
func valueOf(node *yamlv3.Node) (value any, err error) {
	node = cmp.Or(node.Alias, node)
	switch {
	case node.Kind == yamlv3.MappingNode:
		return mappingOf(node)
	case node.Kind == yamlv3.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			if items[i], err = valueOf(child); err != nil {
				return nil, err
			}
		}
		return items, nil
	case node.Tag == "!!timestamp":
		return node.Value, nil
	case node.Tag == "!!str" && node.Style == 0:
		// As for kubectl, an unquoted yes, no, on or off is a boolean.
		var flag bool
		if err := node.Decode(&flag); err == nil {
			return flag, nil
		}
	}
	err = node.Decode(&value)
	return value, err
}

func mappingOf(node *yamlv3.Node) (map[string]any, error) {
	own, merged := map[string]any{}, map[string]any{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := cmp.Or(pair[0].Alias, pair[0])
		if key.Kind != yamlv3.ScalarNode {
			return nil, fmt.Errorf("line %d: a key must be text", key.Line)
		}
		value, err := valueOf(pair[1])
		if err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			own[key.Value] = value
			continue
		}
		sources, isList := value.([]any)
		if !isList {
			sources = []any{value}
		}
		for _, source := range slices.Backward(sources) {
			mapping, ok := source.(map[string]any)
			if !ok {
				return nil, fmt.Errorf("line %d: << takes a mapping or a list of mappings", key.Line)
			}
			maps.Copy(merged, mapping)
		}
	}
	maps.Copy(merged, own)
	return merged, nil
}
