// Package refusal builds and formats the errors with which faultline refuses input. A refusal is a field.Error whose origin is a
// Reason: the code by which users look it up and by which it is counted.
package refusal

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A message is copied into a condition, which holds 32 KiB.
const (
	maxListed    = 25
	maxLineBytes = 1024
)

// Invalid refuses the value at path.
func (r Reason) Invalid(path *field.Path, value any, format string, args ...any) *field.Error {
	return r.Of(field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

// Forbidden refuses the field at path, whatever its value.
func (r Reason) Forbidden(path *field.Path, format string, args ...any) *field.Error {
	return r.Of(field.Forbidden(path, fmt.Sprintf(format, args...)))
}

// Required refuses the absence of the field at path.
func (r Reason) Required(path *field.Path, format string, args ...any) *field.Error {
	return r.Of(field.Required(path, fmt.Sprintf(format, args...)))
}

// TooMany refuses a list of n items, of which there may be only limit.
func (r Reason) TooMany(path *field.Path, n, limit int, advice string) *field.Error {
	err := field.TooMany(path, n, limit)
	err.Detail += "; " + advice
	return r.Of(err)
}

// Of sets the reason as the origin of an existing error.
func (r Reason) Of(err *field.Error) *field.Error {
	return err.WithOrigin(string(r))
}

// Lines formats each refusal once, in an order that does not depend on the input's.
func Lines(errs field.ErrorList) []string {
	lines := make([]string, 0, len(errs))
	for _, err := range errs {
		lines = append(lines, Line(err.Error())+" ["+err.Origin+"]")
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Message formats all refusals as one text of bounded length.
func Message(errs field.ErrorList) string {
	lines := Lines(errs)
	if more := len(lines) - maxListed; more > 0 {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Error returns the Message as an error, or nil for no refusals.
func Error(errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return errors.New(Message(errs))
}

// Reasons lists the distinct reasons of errs. Unlike a message, they hold nothing that a user wrote.
func Reasons(errs field.ErrorList) []string {
	reasons := make([]string, 0, len(errs))
	for _, err := range errs {
		reasons = append(reasons, err.Origin)
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// Added returns the refusals of now that before did not have. Details are not compared: they quote
// other parts of the object, which may change while the offending part does not.
func Added(now, before field.ErrorList) field.ErrorList {
	type identity struct{ path, reason, value string }
	identify := func(err *field.Error) identity {
		return identity{err.Field, err.Origin, fmt.Sprint(err.BadValue)}
	}
	known := make(map[identity]bool, len(before))
	for _, err := range before {
		known[identify(err)] = true
	}
	return slices.DeleteFunc(slices.Clone(now), func(err *field.Error) bool { return known[identify(err)] })
}

// Printable escapes whatever a terminal would act on instead of showing.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Line makes one printable line of bounded length of any text.
func Line(text string) string { return shorten(Printable(text)) }

// shorten cuts from the middle, since a line starts with the field and ends with the advice.
func shorten(line string) string {
	if len(line) <= maxLineBytes {
		return line
	}
	return strings.ToValidUTF8(line[:maxLineBytes/2]+"…"+line[len(line)-maxLineBytes/2:], "")
}
