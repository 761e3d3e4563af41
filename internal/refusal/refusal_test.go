package refusal_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
)

var a, b = field.NewPath("a"), field.NewPath("b")

func TestMessageIsSortedAndHasEachRefusalOnce(t *testing.T) {
	errs := field.ErrorList{
		refusal.Unsupported.Forbidden(b, "remove %s", "it"),
		refusal.Duplicate.Invalid(a, "100%", "rename it"),
		refusal.Unsupported.Forbidden(b, "remove it"),
		refusal.Unsupported.Required(a, "set it"),
	}
	assert.Equal(t, `a: Invalid value: "100%": rename it [Duplicate]
a: Required value: set it [Unsupported]
b: Forbidden: remove it [Unsupported]`, refusal.Message(errs))
	assert.Equal(t, []string{"Duplicate", "Unsupported"}, refusal.Reasons(errs))
	assert.Empty(t, refusal.Message(nil))
}

func TestMessageFitsInACondition(t *testing.T) {
	for name, filler := range map[string]string{"letters": "x", "wide characters": "語", "characters that are escaped": "\x1b"} {
		t.Run(name, func(t *testing.T) {
			var errs field.ErrorList
			for i := range 100 {
				errs = append(errs, refusal.Unsupported.Forbidden(a.Index(i).Key(strings.Repeat(filler, 5000)), "the way out"))
			}
			message := refusal.Message(errs)
			assert.Less(t, len(message), 32<<10)
			assert.True(t, utf8.ValidString(message))
			lines := strings.Split(message, "\n")
			require.Len(t, lines, 26)
			assert.Regexp(t, `^a\[0\]\[.+….+\]: Forbidden: the way out \[Unsupported\]$`, lines[0])
			assert.Equal(t, "and 75 more", lines[25])
		})
	}
}

func TestPrintable(t *testing.T) {
	assert.Equal(t, `é 'a' \x1b[2J\n\t\u202e`, refusal.Printable("é 'a' \x1b[2J\n\t\u202e"))
}

func TestAddedIgnoresDetails(t *testing.T) {
	before := field.ErrorList{refusal.UndeclaredDomain.Invalid(a, "x", "use one of: p")}
	added := field.ErrorList{
		refusal.UndeclaredDomain.Invalid(a, "y", "another value"),
		refusal.UndeclaredDomain.Invalid(b, "x", "another field"),
		refusal.Duplicate.Invalid(a, "x", "another reason"),
	}
	now := append(field.ErrorList{refusal.UndeclaredDomain.Invalid(a, "x", "use one of: p, q")}, added...)
	assert.Equal(t, added, refusal.Added(now, before))
}
