// Package words puts numbers into messages.
package words

import "fmt"

// Count gives a number with its noun, whose plural must be regular.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
