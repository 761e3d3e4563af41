// Package explain describes faultline's variables, from the schemas that Cluster API is given.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

type schema = clusterv1.JSONSchemaProps

// variables returns the variables as the fields of one object.
func variables() schema {
	class := classes.Settings{}.Schema()
	class.Default = nil // the values and the default are each ClusterClass's own
	return schema{
		Type:        "object",
		Description: "These are the variables that faultline's patch adds to a ClusterClass. A Cluster sets them in spec.topology.variables.",
		Properties:  map[string]schema{api.PlacementVariable: api.PlacementSchema(), api.FailureDomainVariable: api.FailureDomainSchema(), api.ControlPlaneClassVariable: class},
	}
}

// element returns the schema of a list's or a map's items, and any other as it is.
func element(s schema) schema {
	if inner := cmp.Or(s.Items, s.AdditionalProperties); inner != nil {
		return element(*inner)
	}
	return s
}

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// find follows a dotted path, which may have the subscripts of a refusal's.
func find(path string) (schema, error) {
	s, reached := variables(), "faultline"
	for _, name := range strings.FieldsFunc(subscript.ReplaceAllString(path, ""), func(r rune) bool { return r == '.' }) {
		fields := element(s).Properties
		child, known := fields[name]
		if !known {
			return s, fmt.Errorf("%s has no field %q; %s", reached, name, words.OneOf(name, slices.Collect(maps.Keys(fields))))
		}
		s, reached = child, name
	}
	return s, nil
}

// Complete lists the paths that go one field further than what has been typed.
func Complete(typed string) (paths []string) {
	parent := typed[:strings.LastIndex(typed, ".")+1]
	if s, err := find(parent); err == nil {
		for _, name := range slices.Sorted(maps.Keys(element(s).Properties)) {
			paths = append(paths, parent+name)
		}
	}
	return paths
}

// Text describes a field as kubectl explain does, and for "" the variables.
func Text(path string, recursive bool) (string, error) {
	s, err := find(path)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if path != "" {
		fmt.Fprintf(&out, "FIELD: %s <%s>\n%s\n", refusal.Printable(path), typeOf(s), bounds(s, ""))
	}
	fmt.Fprintf(&out, "DESCRIPTION:\n%s", wrapped(s.Description, "    "))
	if len(element(s).Properties) > 0 {
		out.WriteString("\nFIELDS:\n")
		writeFields(&out, element(s), "  ", recursive)
	}
	return strings.TrimRight(out.String(), "\n") + "\n", nil
}

func writeFields(out *strings.Builder, s schema, indent string, recursive bool) {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		child, required := s.Properties[name], ""
		if slices.Contains(s.Required, name) {
			required = " -required-"
		}
		fmt.Fprintf(out, "%s%s\t<%s>%s\n", indent, name, typeOf(child), required)
		if recursive {
			writeFields(out, element(child), indent+"  ", true)
		} else {
			out.WriteString(bounds(child, indent) + wrapped(child.Description, indent+"  ") + "\n")
		}
	}
}

func typeOf(s schema) string {
	switch {
	case s.Items != nil:
		return "[]" + typeOf(*s.Items)
	case s.AdditionalProperties != nil:
		return "map[string]" + typeOf(*s.AdditionalProperties)
	case ptr.Deref(s.XIntOrString, false):
		return "IntOrString"
	case s.Type == "object" || s.Type == "":
		return "Object"
	}
	return s.Type
}

// bounds words the values that a field takes, each rule on a line.
func bounds(s schema, indent string) string {
	var (
		out    strings.Builder
		values []string
	)
	for _, value := range s.Enum {
		values = append(values, strings.Trim(string(value.Raw), `"`))
	}
	if len(values) > 0 {
		fmt.Fprintf(&out, "%senum: %s\n", indent, words.List(values))
	}
	for _, bound := range []struct {
		name  string
		value *int64
	}{{"minimum", s.Minimum}, {"maximum", s.Maximum}, {"most items", cmp.Or(s.MaxItems, s.MaxProperties)}} {
		if bound.value != nil {
			fmt.Fprintf(&out, "%s%s: %d\n", indent, bound.name, *bound.value)
		}
	}
	return out.String()
}

const width = 80

func wrapped(text, indent string) string {
	var out strings.Builder
	line := indent
	for _, word := range strings.Fields(text) {
		if line != indent && len(line)+len(word) > width {
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word + " "
	}
	return out.String() + strings.TrimRight(line, " ") + "\n"
}
