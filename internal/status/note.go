package status

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
)

// Note is something that a user should know of an object. It is a line of status and, but for the note of a pending write, an Event.
type Note struct {
	// Reason is a code in CamelCase.
	Reason string `json:"reason"`
	// Warning says that it will not pass by itself.
	Warning bool `json:"warning,omitempty"`
	// Moving says that machines are coming or going, or are about to.
	Moving  bool   `json:"moving,omitempty"`
	Message string `json:"message"`
	// Command, if there is one, frees what is stuck.
	Command string `json:"command,omitempty"`
}

// Kind is the word that a note's line starts with.
func (n Note) Kind() string {
	switch {
	case n.Moving:
		return "Moving"
	case n.Reason == "RolloutWaiting" || n.Reason == "PoolWaiting" || n.Reason == "RemediationLimited" && !n.Warning:
		return "Waiting"
	case n.Reason == domainSilent:
		return "Outage"
	case n.Reason == evacuated:
		return "Note"
	case n.Command != "" || strings.HasSuffix(n.Reason, "Stuck"):
		return "Stuck"
	}
	return "Warning"
}

func (n Note) String() string {
	if n.Command == "" {
		return refusal.Printable(n.Message)
	}
	return refusal.Printable(n.Message + "; run: " + n.Command)
}

// Refused makes a warning of each refusal.
func Refused(errs field.ErrorList) []Note {
	var notes []Note
	for _, line := range refusal.Lines(errs) {
		notes = append(notes, Note{Reason: "Refused", Warning: true, Message: line})
	}
	return notes
}

// Warned makes a note of each of admission's warnings.
func Warned(warnings []string) []Note {
	var notes []Note
	for _, warning := range warnings {
		notes = append(notes, Note{Reason: "Placement", Warning: true, Message: warning})
	}
	return notes
}
