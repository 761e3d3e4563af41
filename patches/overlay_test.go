package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

type overlayTest struct{ template, overlay, want string }

// run gives a worker the control plane's template, where the overlay must not show.
func (test overlayTest) run(t *testing.T, cluster hooktest.Template, machine func(string) hooktest.Template) {
	t.Helper()
	caller.AssertPatched(t, hooktest.Topology{
		Settings: hooktest.Classes(`{default: a, classes: [{name: a, machineSpec: ` + test.overlay + `}]}`),
		Cluster:  cluster,
		Machine:  machine(test.template),
		Workers:  []hooktest.Worker{{Name: "md-0"}},
	}, hooktest.Changes{hooktest.ControlPlaneMachine: machine(test.want)})
}

func TestOverlayIsAMergePatch(t *testing.T) {
	for name, test := range map[string]overlayTest{
		"values are set":               {`{a: 1, b: 2}`, `{b: 3, c: 4}`, `{a: 1, b: 3, c: 4}`},
		"objects are merged":           {`{image: {a: 1, b: 2}}`, `{image: {b: 3}}`, `{image: {a: 1, b: 3}}`},
		"null removes":                 {`{a: 1, b: {c: 2, d: 3}}`, `{a: null, b: {c: null}}`, `{b: {d: 3}}`},
		"null of a missing key":        {`{a: 1}`, `{b: null, c: {d: null}}`, `{a: 1, c: {}}`},
		"lists are replaced":           {`{a: [{b: 1}, {b: 2}]}`, `{a: [{c: 3}]}`, `{a: [{c: 3}]}`},
		"null in a list is a value":    {`{}`, `{a: [null, {b: null}]}`, `{a: [null, {b: null}]}`},
		"zero values are values":       {`{a: 1, b: true, c: x, d: [1]}`, `{a: 0, b: false, c: "", d: []}`, `{a: 0, b: false, c: "", d: []}`},
		"an empty object keeps":        {`{a: {b: 1}}`, `{a: {}}`, `{a: {b: 1}}`},
		"types may change":             {`{a: 1, b: {c: 2}}`, `{a: {d: 3}, b: 4}`, `{a: {d: 3}, b: 4}`},
		"keys are escaped in pointers": {`{a/b: 1, c~1: 2}`, `{a/b: 3, c~1: null, "": 4}`, `{a/b: 3, "": 4}`},
		"large integers are exact":     {`{a: 9007199254740992}`, `{a: 9007199254740993}`, `{a: 9007199254740993}`},
		"text is not changed":          {`{}`, `{a: "<é> & \"x\"\n\\"}`, `{a: "<é> & \"x\"\n\\"}`},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, hooktest.Template{}, hooktest.AcmeMachine) })
	}
}

func TestOverlayOnNutanix(t *testing.T) {
	const byName, byUUID = `{type: name, name: x}`, `{type: uuid, uuid: ` + uuid + `}`
	for name, test := range map[string]overlayTest{
		"identifiers are replaced whole": {
			`{cluster: ` + byName + `, image: ` + byName + `, project: ` + byName + `}`,
			`{cluster: ` + byUUID + `, image: ` + byUUID + `, project: ` + byUUID + `}`,
			`{cluster: ` + byUUID + `, image: ` + byUUID + `, project: ` + byUUID + `}`,
		},
		"imageLookup displaces image": {`{image: ` + byName + `}`, `{imageLookup: {baseOS: a}}`, `{imageLookup: {baseOS: a}}`},
		"image displaces imageLookup": {`{imageLookup: {baseOS: a}}`, `{image: ` + byName + `}`, `{image: ` + byName + `}`},
		"imageLookup is merged":       {`{imageLookup: {baseOS: a, format: f}}`, `{imageLookup: {baseOS: b}}`, `{imageLookup: {baseOS: b, format: f}}`},
		"null displaces nothing":      {`{image: ` + byName + `}`, `{imageLookup: null}`, `{image: ` + byName + `}`},
		"other fields leave the image": {
			`{image: ` + byName + `, other: {cluster: {a: 1}}}`, `{other: {cluster: {b: 2}}}`, `{image: ` + byName + `, other: {cluster: {a: 1, b: 2}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) { test.run(t, hooktest.NutanixCluster(""), hooktest.NutanixMachine) })
	}
}

func TestControlPlaneSpecIsMergedIntoTheControlPlaneAlone(t *testing.T) {
	for name, hosted := range map[string]bool{"with machines": false, "hosted": true} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t, hooktest.Topology{
				Settings:     hooktest.Classes(`{default: a, classes: [{name: a, controlPlaneSpec: {rollout: {after: null}, image: {tag: b}}}]}`),
				Cluster:      hooktest.NutanixCluster(""),
				ControlPlane: hooktest.KubeadmControlPlane(`{rollout: {after: x, strategy: {}}, image: {repository: r, tag: a}}`),
				Hosted:       hosted,
				Workers:      []hooktest.Worker{{Name: "md-0"}},
			}, hooktest.Changes{hooktest.ControlPlane: hooktest.KubeadmControlPlane(`{rollout: {strategy: {}}, image: {repository: r, tag: b}}`)})
		})
	}
}

func TestWhichClassApplies(t *testing.T) {
	settings := hooktest.Classes(`
default: medium
classes:
- {name: plain}
- {name: medium, machineSpec: {size: medium}}
- {name: large, machineSpec: {size: large}}`)
	class := func(name string) hooktest.Variables { return hooktest.Variables{"controlPlaneClass": name} }
	for name, test := range map[string]struct {
		variables, overrides hooktest.Variables
		want                 string
	}{
		"the default":                   {want: "medium"},
		"the variable":                  {variables: class("large"), want: "large"},
		"the override":                  {variables: class("plain"), overrides: class("large"), want: "large"},
		"a class that overlays nothing": {variables: class("plain"), want: "small"},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t,
				hooktest.Topology{Settings: settings, Variables: test.variables, Overrides: test.overrides, Machine: hooktest.AcmeMachine(`{size: small}`)},
				hooktest.Changes{hooktest.ControlPlaneMachine: hooktest.AcmeMachine(`{size: ` + test.want + `}`)})
		})
	}
}
