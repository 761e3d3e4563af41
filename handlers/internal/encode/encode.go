// Package encode writes what a command prints for -o.
package encode

import (
	"encoding/json"
	"io"

	yamlv2 "go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// To writes a value as JSON or YAML.
func To[T any](out io.Writer, format string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	data = append(data, '\n')
	if err == nil && format != "json" {
		data, err = toYAML(data)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}

// toYAML does not use sigs.k8s.io/yaml, which reads the JSON as YAML and so alters or refuses some control characters.
func toYAML(data []byte) ([]byte, error) {
	var value any
	if err := utiljson.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	return yamlv2.Marshal(value)
}
