package classes

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
)

var patchesPath = field.NewPath("spec", "patches")

// UsesFaultline reports whether the ClusterClass calls any of faultline's handlers.
func UsesFaultline(clusterClass *clusterv1.ClusterClass) bool {
	return slices.ContainsFunc(clusterClass.Spec.Patches, isFaultline)
}

// SettingsOf reads the settings of a ClusterClass. One that does not use faultline has none.
func SettingsOf(clusterClass *clusterv1.ClusterClass) (Settings, field.ErrorList) {
	i := slices.IndexFunc(clusterClass.Spec.Patches, isFaultline)
	if i < 0 {
		return Settings{}, nil
	}
	patch := clusterClass.Spec.Patches[i]
	return Parse(patch.External.Settings, settingsPath(patch))
}

func settingsPath(patch clusterv1.ClusterClassPatch) *field.Path {
	return patchesPath.Key(patch.Name).Child("external", "settings")
}

func isFaultline(patch clusterv1.ClusterClassPatch) bool {
	e := patch.External
	return e != nil && slices.ContainsFunc(
		[]string{e.DiscoverVariablesExtension, e.GeneratePatchesExtension, e.ValidateTopologyExtension},
		func(handler string) bool { return strings.HasSuffix(handler, "."+api.Extension) })
}
