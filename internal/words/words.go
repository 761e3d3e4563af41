// Package words puts numbers, lists, commands and suggestions into messages.
package words

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Count gives a number with its noun, whose plural must be regular.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins names, and gives "none" for no name.
func List(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }

// Tally counts things by their domains.
type Tally struct {
	Total int32
	parts []string
}

// Add counts n more in a domain, which may be none.
func (t *Tally) Add(n int32, domain string) {
	if n > 0 {
		t.Total += n
		t.parts = append(t.parts, fmt.Sprint(n, " in ", cmp.Or(domain, "no domain")))
	}
}

func (t Tally) String() string { return List(t.parts) }

// Names splits a list that a user wrote at its commas and spaces.
func Names(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

var plainWord = regexp.MustCompile(`^[\w./=:,-]+$`)

// Command joins arguments into a command line, and quotes those that a shell would interpret.
func Command(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if !plainWord.MatchString(arg) {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Domain returns a domain's name for the heading of a column.
func Domain(name string, evacuated bool) string {
	if evacuated {
		return name + " (evacuated)"
	}
	return cmp.Or(name, "(no domain)")
}

// Time gives a time in UTC, to the second.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }
