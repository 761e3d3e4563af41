// Package suggest words the way out of a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxName bounds the edit distance's quadratic cost.
const maxName = 256

// OneOf asks whether the nearest of known was meant, and otherwise lists them.
func OneOf(name string, known []string) string {
	if len(known) == 0 {
		return "there is none to choose from"
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	choices := "use one of: " + strings.Join(known, ", ")
	if len(name) > maxName {
		return choices
	}
	nearest, least := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least && distance < len(candidate) {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return choices
	}
	return fmt.Sprintf("did you mean %q? Otherwise %s", nearest, choices)
}
