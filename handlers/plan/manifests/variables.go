package manifests

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
)

// variable is clusterctl's and envsubst's syntax. A machine's shell or boot tool expands the same, so it is
// refused only where no API server would take it.
var variable = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*(:?[=-][^}\n]*)?\}`)

const expand = "pass the file through clusterctl generate yaml, or envsubst"

// blameVariables refuses a variable in an object's name, and names one that is the cause of an error.
func blameVariables(o *unstructured.Unstructured, errs field.ErrorList) field.ErrorList {
	errs = slices.Clone(errs)
	eachVariable(o.Object, nil, func(path *field.Path, text string) {
		at, before := path.String(), len(errs)
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
			return err.Type == field.ErrorTypeTypeInvalid && err.Field == strict.WithoutIndexes(at)
		})
		if len(errs) < before || at == "metadata.name" || at == "metadata.namespace" {
			errs = append(errs, refusal.InvalidFile.Invalid(path, text, "the variable has not been expanded; "+expand))
		}
	})
	return errs
}

// Unexpanded words a warning for each value of a Cluster's spec that is nothing but a variable.
func Unexpanded(c *Cluster) (warnings []string) {
	eachVariable(c.Written.Object["spec"], field.NewPath("spec"), func(path *field.Path, text string) {
		if variable.FindString(text) == text {
			warnings = append(warnings, fmt.Sprintf("%s is planned as the text %s; unless a machine expands that, %s", path, text, expand))
		}
	})
	slices.Sort(warnings)
	return warnings
}

func eachVariable(value any, path *field.Path, found func(path *field.Path, text string)) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			eachVariable(child, path.Child(key), found)
		}
	case []any:
		for i, child := range value {
			eachVariable(child, path.Index(i), found)
		}
	case string:
		if variable.MatchString(value) {
			found(path, value)
		}
	}
}
