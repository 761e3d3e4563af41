package status

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
)

// Note is something that a user should know of an object. It is a line of status and, but for the note of a pending write, an Event.
type Note struct {
	Reason Reason `json:"reason"`
	// Warning says that it will not pass by itself.
	Warning bool `json:"warning,omitempty"`
	// Moving says that Machines are coming or going, or are about to.
	Moving  bool   `json:"moving,omitempty"`
	Message string `json:"message"`
	// Command, if there is one, frees what is stuck.
	Command string `json:"command,omitempty"`
}

// Reason is the code of a note, and of its Event.
type Reason string

// The reasons of the notes about a live Cluster.
const (
	Refused       Reason = "Refused"
	Placement     Reason = "Placement"
	NotReconciled Reason = "NotReconciled"
	Paused        Reason = "Paused"
	Pending       Reason = "Pending"
	PendingStuck  Reason = "PendingStuck"
	WriteStuck    Reason = "WriteStuck"

	PoolMoving  Reason = "PoolMoving"
	PoolWaiting Reason = "PoolWaiting"
	PoolShort   Reason = "PoolShort"
	PoolStuck   Reason = "PoolStuck"
	Spilled     Reason = "Spilled"

	RollingOut     Reason = "RollingOut"
	RolloutWaiting Reason = "RolloutWaiting"
	RolloutStuck   Reason = "RolloutStuck"
	Closed         Reason = "Closed"

	Draining      Reason = "Draining"
	DeletionStuck Reason = "DeletionStuck"

	Shifting   Reason = "Shifting"
	ShiftStuck Reason = "ShiftStuck"
	NotShifted Reason = "NotShifted"
	Stranded   Reason = "Stranded"

	DomainSilent       Reason = "DomainSilent"
	MachineSilent      Reason = "MachineSilent"
	DomainRecovering   Reason = "DomainRecovering"
	RemediationLimited Reason = "RemediationLimited"
	Evacuated          Reason = "Evacuated"
	Returning          Reason = "Returning"
	ReturnStuck        Reason = "ReturnStuck"

	Rebalancing        Reason = "Rebalancing"
	RebalanceWaiting   Reason = "RebalanceWaiting"
	RebalanceStuck     Reason = "RebalanceStuck"
	QuorumStuck        Reason = "QuorumStuck"
	DomainStillOffered Reason = "DomainStillOffered"
)

func (r Reason) isStuck() bool {
	return slices.Contains([]Reason{PendingStuck, WriteStuck, PoolStuck, RolloutStuck, DeletionStuck, ShiftStuck, ReturnStuck, RebalanceStuck, QuorumStuck}, r)
}

// Kind is the word that a note's line starts with.
type Kind string

// The kinds of a note.
const (
	KindMoving  Kind = "Moving"
	KindWaiting Kind = "Waiting"
	KindOutage  Kind = "Outage"
	KindNote    Kind = "Note"
	KindStuck   Kind = "Stuck"
	KindWarning Kind = "Warning"
)

// Kind says how grave a note is.
func (n Note) Kind() Kind {
	switch {
	case n.Moving:
		return KindMoving
	case n.Reason == RolloutWaiting, n.Reason == PoolWaiting, n.Reason == RebalanceWaiting, n.Reason == RemediationLimited && !n.Warning:
		return KindWaiting
	case n.Reason == DomainSilent:
		return KindOutage
	case n.Reason == Evacuated, n.Reason == Closed:
		return KindNote
	case n.Command != "" && n.Reason != Stranded, n.Reason.isStuck():
		return KindStuck
	}
	return KindWarning
}

func (n Note) String() string {
	if n.Command == "" {
		return refusal.Printable(n.Message)
	}
	return refusal.Printable(n.Message + "; run: " + n.Command)
}

// moving is a note about something that is under way.
func moving(reason Reason, format string, args ...any) Note {
	return Note{Reason: reason, Moving: true, Message: fmt.Sprintf(format, args...)}
}

// waiting is a note about something that waits as it should.
func waiting(reason Reason, format string, args ...any) Note {
	return Note{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// warning is a note about something that will not pass by itself.
func warning(reason Reason, format string, args ...any) Note {
	return Note{Reason: reason, Warning: true, Message: fmt.Sprintf(format, args...)}
}

// run adds the command that frees what a note tells of.
func (n Note) run(command string) Note {
	n.Command = command
	return n
}

// OfRefusals makes a note of each refusal.
func OfRefusals(errs field.ErrorList) (notes []Note) {
	for _, line := range refusal.Lines(errs) {
		notes = append(notes, warning(Refused, "%s", line))
	}
	return notes
}

// OfWarnings makes a note of each of admission's warnings.
func OfWarnings(warnings []string) (notes []Note) {
	for _, text := range warnings {
		notes = append(notes, warning(Placement, "%s", text))
	}
	return notes
}
