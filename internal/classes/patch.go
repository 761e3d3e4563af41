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
	if !UsesFaultline(clusterClass) {
		return Settings{}, nil
	}
	return Parse(patchOf(clusterClass).External.Settings, settingsPath(clusterClass))
}

func patchOf(clusterClass *clusterv1.ClusterClass) clusterv1.ClusterClassPatch {
	return clusterClass.Spec.Patches[slices.IndexFunc(clusterClass.Spec.Patches, isFaultline)]
}

func settingsPath(clusterClass *clusterv1.ClusterClass) *field.Path {
	return patchesPath.Key(patchOf(clusterClass).Name).Child("external", "settings")
}

func classesPath(clusterClass *clusterv1.ClusterClass) *field.Path {
	return settingsPath(clusterClass).Key(classesSetting)
}

func isFaultline(patch clusterv1.ClusterClassPatch) bool {
	e := patch.External
	return e != nil && slices.ContainsFunc(
		[]string{e.DiscoverVariablesExtension, e.GeneratePatchesExtension, e.ValidateTopologyExtension},
		func(handler string) bool { return strings.HasSuffix(handler, "."+api.Extension) })
}
