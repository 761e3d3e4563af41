package strict_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/strict"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestYAMLToJSON(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"nothing":                      {"# only a comment", `null`},
		"an empty second part":         {"a: 1\n---\n", `{"a":1}`},
		"a large integer":              {"a: 9007199254740993", `{"a":9007199254740993}`},
		"a key after a merge":          {"a: &a {k: 1, l: 1}\nb: {<<: *a, k: 2}", `{"a":{"k":1,"l":1},"b":{"k":2,"l":1}}`},
		"a key before a merge":         {"a: &a {k: 1, l: 1}\nb: {k: 2, <<: *a}", `{"a":{"k":1,"l":1},"b":{"k":2,"l":1}}`},
		"null before a merge":          {"{k: , <<: {k: 1}}", `{"k":null}`},
		"the first of two merges wins": {"<<: [{k: 1}, {k: 2, l: 2}]", `{"k":1,"l":2}`},
		"keys are text":                {"{1: a, on: b}", `{"1":"a","on":"b"}`},
		"a merge of a sibling":         {"a: &a {k: 1}\n<<: *a", `{"a":{"k":1},"k":1}`},
		"scalars as kubectl does":      {`[yes, "yes", 010, 2026-01-01]`, `[true,"yes",8,"2026-01-01"]`},
		"the deepest nesting":          {nested(strict.MaxDepth), nested(strict.MaxDepth)},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := strict.YAMLToJSON([]byte(test.text), 1000)
			require.NoError(t, err)
			assert.Equal(t, test.want, string(got))
		})
	}
}

func TestYAMLToJSONRefusals(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"a nested key twice": {"a:\n  b: 1\n  'b': 2", `line 3: the key "b" appears twice; keep one`},
		"a second document":  {"a: 1\n---\nb: 2", `line 2: a second YAML document starts; join them into one`},
		"too deep":           {nested(strict.MaxDepth + 1), `line 1: nested more than 64 levels deep; flatten it`},
		"an alias of itself": {"&a [*a]", `line 1: nested more than 64 levels deep; flatten it`},
		"a long text, often": {"- &a " + strings.Repeat("x", 400) + "\n- *a\n- *a", `too large once its aliases are expanded; use fewer of them`},
		"a merge of text":    {"<<: a", `line 1: << takes a mapping or a list of mappings`},
		"a list as key":      {"[a]: 1", `line 1: a key must be text`},
		"an unknown anchor":  {"a: *b", `yaml: unknown anchor 'b' referenced`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := strict.YAMLToJSON([]byte(test.text), 1000)
			assert.EqualError(t, err, test.want)
		})
	}
}
