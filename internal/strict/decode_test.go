package strict_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
)

type (
	named struct {
		Name string `json:"name"`
	}
	part struct {
		named `json:",inline"`
		Count int32 `json:"count,omitempty"`
	}
	whole struct {
		Enabled *bool  `json:"enabled"`
		Parts   []part `json:"parts"`
		Hidden  string `json:"-"`
	}
)

func TestDecode(t *testing.T) {
	got, errs := strict.Decode[whole]([]byte(`{"enabled": false, "parts": [{"name": "a", "count": 2}]}`), field.NewPath("v"), refusal.InvalidVariable)
	assert.Empty(t, errs)
	assert.Equal(t, whole{Enabled: new(false), Parts: []part{{named{"a"}, 2}}}, got)
}

func TestDecodeRefusals(t *testing.T) {
	for text, want := range map[string]string{
		`{`:                             `v: Forbidden: unexpected end of JSON input`,
		`[]`:                            `v: Invalid value: "array": must be a mapping`,
		`{"enabled": "yes"}`:            `v.enabled: Invalid value: "string": must be true or false`,
		`{"parts": {}}`:                 `v.parts: Invalid value: "object": must be a list`,
		`{"parts": [{"count": 1.5}]}`:   `v.parts.count: Invalid value: "number 1.5": must be a number that fits int32`,
		`{"parts": [], "parts": []}`:    `v.parts: Forbidden: the key appears twice; keep one`,
		`{"Enabled": true}`:             `v.Enabled: Forbidden: unknown key; did you mean "enabled"? Otherwise use one of: enabled, parts`,
		`{"parts": [{}, {"nam": "a"}]}`: `v.parts[1].nam: Forbidden: unknown key; did you mean "name"? Otherwise use one of: count, name`,
		// A label that was indented too little.
		`{"parts": [{"example.com/rack": "a"}]}`: `v.parts[0].example.com/rack: Forbidden: unknown key; use one of: count, name`,
	} {
		t.Run(text, func(t *testing.T) {
			_, errs := strict.Decode[whole]([]byte(text), field.NewPath("v"), refusal.InvalidVariable)
			assert.Equal(t, want+" [InvalidVariable]", refusal.Message(errs))
		})
	}
}
