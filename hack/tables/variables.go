package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

const variablesHead = "<!-- Generated from pkg/api by make generate. -->\n# Variables\n\n" +
	"A Cluster sets `placement`, and may set [`controlPlaneClass`](control-planes.md#classes) and, for hand-written entries, [`failureDomain`](pools.md#hand-written-entries-and-machinepools).\n" +
	"`faultline explain placement` also shows each field's type and bounds.\n"

// borrowed are the fields whose content is Cluster API's, Kubernetes' or a provider's to describe.
var borrowed = []string{"machineDeployment", "selector", "cluster", "subnets"}

func writeVariables() error {
	var page strings.Builder
	page.WriteString(variablesHead)
	placement := api.PlacementSchema()
	var sections strings.Builder
	page.WriteString("\n## placement\n\n| Field | Meaning |\n|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(placement.Properties)) {
		field := placement.Properties[name]
		fmt.Fprintf(&page, "| `%s` | %s |\n", name, meaning(name, field))
		if rows := fieldRows("", field); rows != "" {
			fmt.Fprintf(&sections, "\n## placement.%s\n\n| Field | Meaning |\n|---|---|\n%s", name, rows)
		}
	}
	return os.WriteFile("docs/variables.md", []byte(page.String()+sections.String()), 0o600)
}

// fieldRows has a row for each field below an object or a list's items.
func fieldRows(prefix string, s clusterv1.JSONSchemaProps) string {
	if s.Items != nil {
		s = *s.Items
	}
	var rows strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		fmt.Fprintf(&rows, "| `%s` | %s |\n", prefix+name, meaning(name, s.Properties[name]))
		if !slices.Contains(borrowed, name) {
			rows.WriteString(fieldRows(prefix+name+".", s.Properties[name]))
		}
	}
	return rows.String()
}

// meaning puts a field's comment on one line, without the name where the sentence can spare it.
func meaning(name string, s clusterv1.JSONSchemaProps) string {
	text := strings.NewReplacer("\n", " ", "<", "&lt;", "*", `\*`).Replace(s.Description)
	for _, verb := range []string{" is the ", " are the "} {
		if rest, found := strings.CutPrefix(text, name+verb); found {
			return "The " + rest
		}
	}
	return text
}
