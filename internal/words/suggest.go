package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// These bound the work on one refusal, since one request can cause thousands of them.
const (
	maxNameLength = 64
	maxListBytes  = 400
)

// OneOf asks whether the nearest of known was meant, and otherwise lists them. It does not guess between names that are
// equally near: zones differ in one letter, and the wrong one would be evacuated.
func OneOf(name string, known []string) string {
	if len(known) == 0 {
		return "there is none to choose from"
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	listed, size := 1, len(known[0])
	for ; listed < len(known) && size+len(known[listed]) < maxListBytes; listed++ {
		size += len(known[listed]) + 2
	}
	choices := "use one of: " + strings.Join(known[:listed], ", ")
	if listed < len(known) {
		choices += fmt.Sprintf(" and %d more", len(known)-listed)
	}
	if len(name) > maxNameLength {
		return choices
	}
	nearest, bestDistance, tied := "", max(2, len(name)/3)+1, false
	for _, candidate := range known {
		lengthDifference := max(len(name)-len(candidate), len(candidate)-len(name))
		if lengthDifference > bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		switch {
		case distance >= len(candidate): // the names have nothing in common
		case distance < bestDistance:
			nearest, bestDistance, tied = candidate, distance, false
		case distance == bestDistance:
			tied = true
		}
	}
	if nearest == "" || tied {
		return choices
	}
	return fmt.Sprintf("did you mean %q? Otherwise %s", nearest, choices)
}
