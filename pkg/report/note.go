package report

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/status"
)

// Note is something that a user should know of an object. It is a line of status, and an Event.
type Note status.Note

func (n Note) String() string { return status.Note(n).String() }

// Refused makes a warning of each refusal.
func Refused(errs field.ErrorList) []Note { return released(status.Refused(errs)) }

// Warned makes a note of each of admission's warnings.
func Warned(warnings []string) []Note { return released(status.Warned(warnings)) }

// Lines words notes for a terminal, each command on a line of its own.
func Lines(notes []Note) string {
	var out strings.Builder
	for _, n := range notes {
		out.WriteString(status.Lines([]status.Note{status.Note(n)}))
	}
	return out.String()
}

func released(notes []status.Note) (converted []Note) {
	for _, n := range notes {
		converted = append(converted, Note(n))
	}
	return converted
}
