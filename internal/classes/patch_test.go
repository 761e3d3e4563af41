package classes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
)

func calling(external *clusterv1.ExternalPatchDefinition) *clusterv1.ClusterClass {
	return &clusterv1.ClusterClass{Spec: clusterv1.ClusterClassSpec{Patches: []clusterv1.ClusterClassPatch{{Name: "inline"}, {Name: "last", External: external}}}}
}

func TestSettingsOf(t *testing.T) {
	settings := map[string]string{"controlPlaneClasses": clean}
	for name, test := range map[string]struct {
		external    *clusterv1.ExternalPatchDefinition
		uses        bool
		wantDefault string
	}{
		"inline patches only": {},
		"another extension":   {external: &clusterv1.ExternalPatchDefinition{GeneratePatchesExtension: "generate-patches.not-faultline", Settings: settings}},
		"no settings":         {external: &clusterv1.ExternalPatchDefinition{DiscoverVariablesExtension: "discover-variables.faultline"}, uses: true},
		"settings": {
			external: &clusterv1.ExternalPatchDefinition{GeneratePatchesExtension: "generate-patches.faultline", Settings: settings},
			uses:     true, wantDefault: "standard",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.uses, classes.UsesFaultline(calling(test.external)))
			got, errs := classes.SettingsOf(calling(test.external))
			assert.Empty(t, errs)
			assert.Equal(t, test.wantDefault, got.Default)
		})
	}
}

func TestSettingsOfNamesThePatch(t *testing.T) {
	_, errs := classes.SettingsOf(calling(&clusterv1.ExternalPatchDefinition{
		GeneratePatchesExtension: "generate-patches.faultline", Settings: map[string]string{"controlPlaneClasses": ""},
	}))
	assert.Equal(t, `spec.patches[last].external.settings[controlPlaneClasses].classes: Required value: `+
		`list at least one class, or remove the setting [InvalidSettings]`, refusal.Message(errs))
}
