package classes_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
)

const setting = "settings[controlPlaneClasses]"

func parse(text string) (classes.Settings, string) {
	settings, errs := classes.Parse(map[string]string{"controlPlaneClasses": text}, field.NewPath("settings"))
	return settings, refusal.Message(errs)
}

const clean = `default: standard
classes:
- name: standard
  failureDomains: [fsn1, nbg1]
- name: large
  failureDomains: [fsn1, nbg1]
  machineSpec: {type: cpx51, gone: null, id: 9007199254740993}
  controlPlaneSpec:
    script: |
      one
      two
`

func TestParse(t *testing.T) {
	settings, message := parse(clean)
	require.Empty(t, message)
	assert.Equal(t, classes.Settings{Default: "standard", Classes: []classes.Class{
		{Name: "standard", FailureDomains: []string{"fsn1", "nbg1"}},
		{
			Name: "large", FailureDomains: []string{"fsn1", "nbg1"},
			MachineSpec:      classes.Overlay{"type": json.RawMessage(`"cpx51"`), "gone": json.RawMessage(`null`), "id": json.RawMessage(`9007199254740993`)},
			ControlPlaneSpec: classes.Overlay{"script": json.RawMessage(`"one\ntwo\n"`)},
		},
	}}, settings)
	assert.Equal(t, []string{"large", "standard"}, settings.Names())
	assert.Equal(t, &settings.Classes[1], settings.Class("large"))
	assert.Nil(t, settings.Class("small"))
}

func TestOtherSpellingsReadLikeTheCleanOne(t *testing.T) {
	const rest = `  machineSpec: {type: cpx51, gone: ~, id: 9007199254740993}
  controlPlaneSpec: {script: "one\ntwo\n"}`
	const base = "default: standard\nclasses:\n- &base {name: standard, failureDomains: &both [fsn1, nbg1]}\n"
	want, _ := parse(clean)
	for name, text := range map[string]string{
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"a byte order mark":      "\ufeff" + clean,
		"comments and markers":   "# classes\n---\n" + clean + "---\n",
		"an alias":               base + "- name: large\n  failureDomains: *both\n" + rest,
		"a merge before its key": base + "- <<: *base\n  name: large\n" + rest,
		"a merge after its key":  base + "- name: large\n  <<: *base\n" + rest,
	} {
		t.Run(name, func(t *testing.T) {
			got, message := parse(text)
			assert.Empty(t, message)
			assert.Equal(t, want, got)
		})
	}
}

func TestParseRefusals(t *testing.T) {
	const badName = `: use up to 63 lower-case letters, digits and '-', starting and ending with a letter or digit`
	class := func(fields string) string { return `{default: a, classes: [{name: a}, {` + fields + `}]}` }
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for name, test := range map[string]struct{ text, want string }{
		"not YAML":      {"default: a\n\tclasses: []", `: Forbidden: yaml: line 2: found a tab character that violates indentation`},
		"not a mapping": {`[a]`, `: Invalid value: "array": must be a mapping`},
		"empty":         {``, `.classes: Required value: list at least one class, or remove the setting`},
		"no class":      {`{default: a, classes: []}`, `.classes: Required value: list at least one class, or remove the setting`},
		"not a list":    {`{default: a, classes: {a: {}}}`, `.classes: Invalid value: "object": must be a list`},
		"too many":      {`{default: a, classes: [` + strings.Repeat(`{name: a},`, 101) + `]}`, `.classes: Too many: 101: must have at most 100 items; move some to a second ClusterClass`},
		"too large":     {strings.Repeat("#", 128<<10+1), `: Forbidden: larger than 128 KiB; move long content into templates`},
		"no default":    {`{classes: [{name: b}, {name: a}]}`, `.default: Required value: name the class of a Cluster that chooses none; use one of: a, b`},
		"an unknown default": {
			`{default: lage, classes: [{name: large}]}`,
			`.default: Invalid value: "lage": not one of the classes; did you mean "large"? Otherwise use one of: large`,
		},
		"a bad name":        {class(`name: Large`), `.classes[1].name: Invalid value: "Large"` + badName},
		"no name":           {class(``), `.classes[1].name: Invalid value: ""` + badName},
		"a number as name":  {class(`name: 1`), `.classes[1].name: Invalid value: "number": must be text (quote it)`},
		"a list as overlay": {class(`name: b, machineSpec: []`), `.classes[1].machineSpec: Invalid value: "array": must be a mapping`},
		"offered nowhere": {
			class(`name: b, failureDomains: []`),
			`.classes[1].failureDomains: Required value: an empty list offers the class nowhere; name a domain, or remove the list to offer it everywhere`,
		},
		"a key twice":       {clean + "default: large", `: Forbidden: line 12: the key "default" appears twice; keep one`},
		"a second document": {clean + "---\n" + clean, `: Forbidden: line 12: a second YAML document starts; join them into one`},
		"an alias bomb":     {bomb, `: Forbidden: too large once its aliases are expanded; use fewer of them`},
		"deep nesting":      {strings.Repeat("[", 100) + strings.Repeat("]", 100), `: Forbidden: line 1: nested more than 64 levels deep; flatten it`},
	} {
		t.Run(name, func(t *testing.T) {
			_, message := parse(test.text)
			assert.Equal(t, setting+test.want+" [InvalidSettings]", message)
		})
	}
}

func TestOneClassHidesNoOthersMistake(t *testing.T) {
	_, message := parse(`{default: a, classes: [{name: a, machineSpec: 1}, {name: b}, {name: b}]}`)
	assert.Equal(t, setting+`.classes[0].machineSpec: Invalid value: "number": must be a mapping [InvalidSettings]`+"\n"+
		setting+`.classes[2].name: Invalid value: "b": an earlier class has this name; rename or remove one [Duplicate]`, message)
}

func TestUnknownKeysAreNamed(t *testing.T) {
	for want, raw := range map[string]map[string]string{
		`settings[controlPlaneClass]: Forbidden: unknown setting; did you mean "controlPlaneClasses"?`: {"controlPlaneClass": clean},
		setting + `.defaults: Forbidden: unknown key; did you mean "default"?`:                         {"controlPlaneClasses": clean + "defaults: a"},
		setting + `.classes[1].machinespec: Forbidden: unknown key; did you mean "machineSpec"?`:       {"controlPlaneClasses": clean + "  machinespec: {}"},
	} {
		_, errs := classes.Parse(raw, field.NewPath("settings"))
		got, _, _ := strings.Cut(refusal.Message(errs), " Otherwise use one of: ")
		assert.Equal(t, want, got)
		assert.Len(t, errs, 1)
	}
}
