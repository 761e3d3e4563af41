package words_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/internal/words"
)

func TestOneOf(t *testing.T) {
	long := strings.Repeat("x", 300)
	for name, test := range map[string]struct {
		name  string
		known []string
		want  string
	}{
		"nothing known":        {"a", nil, `there is none to choose from`},
		"a slip":               {"lrage", []string{"small", "large"}, `did you mean "large"? Otherwise use one of: large, small`},
		"another case":         {"LARGE", []string{"large"}, `did you mean "large"? Otherwise use one of: large`},
		"a tie is not guessed": {"eu-b1", []string{"eu-1b", "eu-1a"}, `use one of: eu-1a, eu-1b`},
		"nothing near":         {"medium", []string{"small", "large"}, `use one of: large, small`},
		"nothing in common":    {"c", []string{"a", "b"}, `use one of: a, b`},
		"too long to compare":  {long + "y", []string{long}, `use one of: ` + long},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, test.want, words.OneOf(test.name, test.known)) })
	}
}

func TestOneOfLeavesItsListAlone(t *testing.T) {
	known := []string{"b", "a"}
	words.OneOf("c", known)
	assert.Equal(t, []string{"b", "a"}, known)
}
