package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

const twoClasses = "{default: small, classes: [{name: small}, {name: large}]}"

func TestAClusterKeepsItsClassAndTheOrderOfItsVariables(t *testing.T) {
	class := fixture.Class("Dev", twoClasses)
	for _, name := range []string{"a", "controlPlaneClass", "given", "z"} {
		fixture.Define(class, name, "{type: string, default: small}")
	}
	w := admissiontest.New(t, class)
	const stored = "{name: given, value: x}, {name: a, value: small}, {name: controlPlaneClass, value: large}"
	w.Apply(manifest{Variables: stored})
	assert.Equal(t, []string{"the Cluster keeps the control-plane class large; to move to the default, set controlPlaneClass to small"},
		w.Apply(manifest{Variables: "{name: given, value: x}"}))
	assert.Equal(t, manifest{Variables: stored}.Object().Spec.Topology.Variables, w.Stored.Spec.Topology.Variables)
}

func assertClass(t *testing.T, w *admissiontest.World, class, old *clusterv1.ClusterClass, lines ...string) {
	t.Helper()
	response := w.Call(admission.ValidateClusterClass, admissiontest.Request(t, class, old))
	assert.Equal(t, len(lines) == 0, response.Allowed)
	assert.Equal(t, strings.Join(lines, "\n"), response.Result.Message)
}

func TestClusterClassRefusals(t *testing.T) {
	w := admissiontest.New(t)
	assertClass(t, w, fixture.Class("Dev", twoClasses), nil)

	class := fixture.Class("Dev", "{default: smal, classes: [{name: small}]}")
	class.Spec.Patches[0].External.ValidateTopologyExtension = ""
	class.Spec.Patches = append(class.Spec.Patches, clusterv1.ClusterClassPatch{Name: "late"})
	assertClass(t, w, class, nil,
		`spec.patches[faultline].external.settings[controlPlaneClasses].default: Invalid value: "smal": not one of the classes; did you mean "small"? Otherwise use one of: small [InvalidSettings]`,
		`spec.patches[faultline].external.validateTopologyExtension: Invalid value: "": faultline needs all three of its handlers; set it to validate-topology.faultline [InvalidPatch]`,
		`spec.patches[faultline]: Forbidden: faultline must be the last patch, and the only one that calls it, but "late" follows; move it to the end [InvalidPatch]`)
	assertClass(t, w, class, class)
}

func TestAClassInUseCannotBeRemoved(t *testing.T) {
	far := manifest{Name: "far", ClassNamespace: "default", Variables: "{name: controlPlaneClass, value: small}", Overrides: "{name: controlPlaneClass, value: large}"}.Object()
	far.Namespace = "team"
	w := admissiontest.New(t, far, manifest{Variables: "{name: controlPlaneClass, value: large}"}.Object(),
		manifest{Name: "other", Class: "other", Variables: "{name: controlPlaneClass, value: spare}"}.Object())
	old := fixture.Class("Dev", "{default: small, classes: [{name: small}, {name: large}, {name: spare}]}")
	assertClass(t, w, fixture.Class("Dev", twoClasses), old)
	assertClass(t, w, fixture.Class("Dev", "{default: small, classes: [{name: small}]}"), old,
		`spec.patches[faultline].external.settings[controlPlaneClasses]: Invalid value: "large": the class cannot go or change kind while it is used by default/c, team/far; `+
			`move them to another class or ClusterClass first [ClassInUse]`)
}

func TestTakingThePatchFromItsUsersIsWarnedOf(t *testing.T) {
	old, plain := fixture.Class("Dev", ""), fixture.Class("Dev", "")
	plain.Spec.Patches = nil
	warnings := func(class *clusterv1.ClusterClass, user manifest) []string {
		response := admissiontest.New(t, user.Object()).Call(admission.ValidateClusterClass, admissiontest.Request(t, class, old))
		assert.True(t, response.Allowed)
		return response.Warnings
	}
	placed := manifest{Placement: "failureDomains: [{name: a}]"}
	assert.Equal(t, []string{"without faultline's patch, Cluster API stops reconciling 1 Cluster with faultline's variables, such as default/c; " +
		"put the patch back, or remove those variables, which replaces the Machines whose templates were patched"}, warnings(plain, placed))
	assert.Len(t, warnings(plain, manifest{Overrides: "{name: controlPlaneClass, value: large}"}), 1)
	assert.Len(t, warnings(plain, manifest{Workers: "{name: w, class: worker, variables: {overrides: [{name: failureDomain, value: a}]}}"}), 1)
	assert.Empty(t, warnings(old, placed))
	assert.Empty(t, warnings(plain, manifest{}))
}
