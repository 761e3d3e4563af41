// Package commands does the work of the commands that talk to a cluster: status, evacuate and export.
package commands

import (
	"encoding/json"
	"io"

	"sigs.k8s.io/yaml"
)

// Print writes a value as JSON or YAML.
func Print[T any](out io.Writer, format string, value T) error {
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
