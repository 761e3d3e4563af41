package classes

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Check returns all that is wrong with the way in which a ClusterClass uses faultline.
func Check(clusterClass *clusterv1.ClusterClass) field.ErrorList {
	_, errs := SettingsOf(clusterClass)
	patches := clusterClass.Spec.Patches
	for i, patch := range patches {
		if !isFaultline(patch) {
			continue
		}
		path := patchesPath.Key(patch.Name)
		if i < len(patches)-1 {
			errs = append(errs, refusal.InvalidPatch.Forbidden(path,
				"faultline must be the last patch, and the only one that calls it, but %q follows; move it to the end", patches[len(patches)-1].Name))
		}
		for _, handler := range []struct{ key, have, want string }{
			{"discoverVariablesExtension", patch.External.DiscoverVariablesExtension, api.DiscoverVariablesHandler},
			{"generatePatchesExtension", patch.External.GeneratePatchesExtension, api.GeneratePatchesHandler},
			{"validateTopologyExtension", patch.External.ValidateTopologyExtension, api.ValidateTopologyHandler},
		} {
			if want := handler.want + "." + api.Extension; handler.have != want {
				errs = append(errs, refusal.InvalidPatch.Invalid(path.Child("external", handler.key), handler.have, "faultline needs all three of its handlers; set it to %s", want))
			}
		}
	}
	return errs
}

// Removed lists the control-plane classes that old has and updated lacks. Settings that cannot be read remove none.
func Removed(old, updated *clusterv1.ClusterClass) []string {
	before, _ := SettingsOf(old)
	after, errs := SettingsOf(updated)
	if len(errs) > 0 {
		return nil
	}
	return slices.DeleteFunc(before.Names(), func(name string) bool { return after.Class(name) != nil })
}

// RefuseRemoval refuses the removal of a class from old, in the name of the Clusters that use it.
func RefuseRemoval(old *clusterv1.ClusterClass, class string, users []string) *field.Error {
	path := settingsPath(old.Spec.Patches[slices.IndexFunc(old.Spec.Patches, isFaultline)]).Key(classesSetting)
	return refusal.ClassInUse.Invalid(path, class, "the class cannot go while it is used by %s; move them to another class or ClusterClass first",
		strings.Join(slices.Sorted(slices.Values(users)), ", "))
}
