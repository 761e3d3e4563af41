package classes

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
)

const maxFields = 100

var dottedPath = regexp.MustCompile(`^[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)*$`)

func (s *Settings) parseFields(text string, path *field.Path) field.ErrorList {
	names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(names) > maxFields {
		return field.ErrorList{refusal.InvalidSettings.TooMany(path, len(names), maxFields, "name an object in place of its fields")}
	}
	var errs field.ErrorList
	for _, name := range names {
		switch first, _, _ := strings.Cut(name, "."); {
		case !dottedPath.MatchString(name) || first == "spec":
			errs = append(errs, refusal.InvalidSettings.Invalid(path, name, "not a field under a machine template's spec.template.spec; write them as in subnet,rootVolume.size"))
		case first == "failureDomain":
			errs = append(errs, refusal.ReverseFailureDomain.Invalid(path, name, "this would overwrite the Machine's domain; remove it"))
		}
	}
	s.DomainMachineFields = slices.Compact(slices.Sorted(slices.Values(names)))
	return errs
}
