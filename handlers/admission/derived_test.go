package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

const family = `{default: small, classes: [{name: small}, {name: patient, healthCheck: {checks: {nodeStartupTimeoutSeconds: 900}}}, {name: bare, skipPatches: []},
  {name: metal, machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: MetalMachineTemplate, name: m}}}]}`

func choose(class string) string { return "{name: controlPlaneClass, value: " + class + "}" }

func routedTo(w *admissiontest.World) string {
	return w.Stored.Spec.Topology.ClassRef.Name + " " + placement.VariablesOf(w.Stored.Spec.Topology.Variables).Class()
}

func TestRouting(t *testing.T) {
	newer := fixture.Class("Dev", family)
	newer.Name = "base-v2"
	for name, test := range map[string]struct {
		manifests []manifest
		want      string
	}{
		"no class":                {[]manifest{{}}, "base "},
		"by the variable":         {[]manifest{{Variables: choose("metal")}}, "base-metal metal"},
		"by the override":         {[]manifest{{Overrides: choose("metal")}}, "base-metal small"},
		"by name":                 {[]manifest{{Class: "base-metal"}}, "base-metal metal"},
		"left out later":          {[]manifest{{Variables: choose("metal")}, {}}, "base-metal metal"},
		"to a newer base":         {[]manifest{{Class: "base-metal"}, {Class: "base-v2"}}, "base-v2-metal metal"},
		"back to an overlay":      {[]manifest{{Variables: choose("patient")}, {Class: "base-patient", Variables: choose("small")}}, "base small"},
		"the override dropped":    {[]manifest{{Overrides: choose("patient")}, {}}, "base small"},
		"renamed over a leftover": {[]manifest{{Class: "base-patient"}, {Class: "base-bare", Variables: choose("patient")}}, "base-bare bare"},
	} {
		t.Run(name, func(t *testing.T) {
			w := admissiontest.New(t, fixture.Class("Dev", family), newer)
			for _, m := range test.manifests {
				w.Apply(m)
			}
			assert.Equal(t, test.want, routedTo(w))
		})
	}
}

func TestAManifestThatDisagreesWithItselfDoesNotFlip(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Dev", family))
	cluster := manifest{Class: "base-bare", Variables: choose("patient")}.Object()
	cluster.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(admissiontest.Request(t, cluster, nil).Object.Raw)}
	for range 2 {
		assert.Equal(t, []string{"classRef names the class bare, but controlPlaneClass says patient and wins; make the two agree"}, w.Write(cluster))
		assert.Equal(t, "base-patient patient", routedTo(w))
	}
}

func TestRoutingRefusals(t *testing.T) {
	const at = "spec.topology.variables[controlPlaneClass].value: Invalid value: "
	foreign := fixture.Class("Dev", "")
	foreign.Name = "base-bare"
	w := admissiontest.New(t, fixture.Class("Dev", family), foreign)
	w.Apply(manifest{})
	w.AssertRefused(manifest{Variables: choose("metal")}.Object(), at+`"metal": the control plane is KubeadmControlPlaneTemplate with DevMachineTemplate, and Cluster API cannot change it to `+
		`KubeadmControlPlaneTemplate with MetalMachineTemplate; keep the class, or create a new Cluster with this one and move the workloads [KindChange]`)
	w.AssertRefused(manifest{Variables: choose("bare")}.Object(),
		at+`"bare": the class needs the ClusterClass base-bare, which exists and was not derived from base; rename one of the two [NameClash]`)

	w.Stored = manifest{Variables: choose("metal")}.Object()
	assert.Equal(t, []string{"the Cluster waits until this is mended: " + at + `"metal": this ClusterClass does not serve the class; faultline's admission webhook routes a Cluster ` +
		`by classRef.name, to <base>-<class> for a derived class, so check that it is installed; if the two control planes differ in kind, Cluster API allows no move, ` +
		`so delete the Cluster and apply it again [NotRouted]`}, w.Write(w.Stored))
}

func TestABaseIsHeldByTheUsersOfItsDerivedClasses(t *testing.T) {
	base := fixture.Class("Dev", family)
	assertClass(t, admissiontest.New(t, base), nil, base)
	w := admissiontest.New(t, base, manifest{Class: "base-metal"}.Object())
	assertClass(t, w, nil, base, `metadata.name: Invalid value: "base": its derived classes are used by default/c; delete them or move them to another ClusterClass first [ClassInUse]`)
	assertClass(t, w, fixture.Class("Dev", strings.Replace(family, "MetalMachine", "OtherMachine", 1)), base,
		`spec.patches[faultline].external.settings[controlPlaneClasses]: Invalid value: "metal": the class cannot go or change kind while it is used by default/c; `+
			`move them to another class or ClusterClass first [ClassInUse]`)
}
