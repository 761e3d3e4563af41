package refusal_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryReasonCanBeLookedUp(t *testing.T) {
	find := func(file, pattern string) (names []string) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
		require.NotEmpty(t, names)
		return names
	}
	assert.Equal(t, find("reasons.go", `Reason = "(\w+)"`), find("../../docs/refusals.md", "(?m)^\\| `(\\w+)` \\|"))
}
