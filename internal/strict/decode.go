// Package strict decodes what users wrote, and refuses what a lenient decoder would drop or change.
package strict

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// Decode reads JSON into a T. It refuses unknown keys, repeated keys and values of the wrong type.
func Decode[T any](data []byte, path *field.Path, reason refusal.Reason) (T, field.ErrorList) {
	var value T
	problems, err := kjson.UnmarshalStrict(data, &value)
	if err != nil {
		return value, field.ErrorList{decodeError(err, path, reason)}
	}
	var errs field.ErrorList
	for _, problem := range problems {
		var at kjson.FieldError
		if !errors.As(problem, &at) {
			errs = append(errs, reason.Forbidden(path, "%v", problem))
			continue
		}
		steps := strings.Split(WithoutIndexes(at.FieldPath()), ".")
		key, known := steps[len(steps)-1], keysAt(reflect.TypeFor[T](), steps[:len(steps)-1])
		if strings.HasPrefix(problem.Error(), "duplicate") {
			errs = append(errs, reason.Forbidden(path.Child(at.FieldPath()), "the key appears twice; keep one"))
		} else {
			errs = append(errs, reason.Forbidden(path.Child(at.FieldPath()), "%s%s", unknownKey, words.OneOf(key, known)))
		}
	}
	return value, errs
}

const unknownKey = "unknown key; "

// IsUnknownKey reports whether an error of Decode is for an unknown key. The rest of the value has been decoded in that case.
func IsUnknownKey(err *field.Error) bool { return strings.HasPrefix(err.Detail, unknownKey) }

var index = regexp.MustCompile(`\[\d+\]`)

// WithoutIndexes removes the list indexes from a path. Decode reports a value of the wrong type by such a path.
func WithoutIndexes(path string) string { return index.ReplaceAllString(path, "") }

func decodeError(err error, path *field.Path, reason refusal.Reason) *field.Error {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) {
		return reason.Forbidden(path, "%v", err)
	}
	if wrong.Field != "" {
		path = path.Child(wrong.Field)
	}
	want := "a number that fits " + wrong.Type.String()
	switch wrong.Type.Kind() {
	case reflect.String:
		want = "text (quote it)"
	case reflect.Bool:
		want = "true or false"
	case reflect.Slice:
		want = "a list"
	case reflect.Struct, reflect.Map:
		want = "a mapping"
	}
	return reason.Of(field.TypeInvalid(path, wrong.Value, "must be "+want))
}

// keysAt lists the JSON keys of the struct that steps lead to.
func keysAt(t reflect.Type, steps []string) []string {
	fields := fieldsOf(t)
	// A step that is no field is the start of an unknown key with a dot in it.
	if len(steps) == 0 || fields[steps[0]] == nil {
		return slices.Collect(maps.Keys(fields))
	}
	return keysAt(fields[steps[0]], steps[1:])
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for f := range t.Fields() {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = f.Type
		} else if f.Anonymous {
			maps.Copy(fields, fieldsOf(f.Type))
		}
	}
	return fields
}
