// Package encode writes what a command prints for -o.
package encode

import (
	"encoding/json"
	"io"

	"sigs.k8s.io/yaml"
)

// To writes a value as JSON or YAML.
func To[T any](out io.Writer, format string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	data = append(data, '\n')
	if err == nil && format != "json" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
