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
	errs := checkSettings(clusterClass)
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

func checkSettings(clusterClass *clusterv1.ClusterClass) field.ErrorList {
	settings, errs := SettingsOf(clusterClass)
	switch {
	case len(errs) > 0:
		return errs
	case settings.DerivedFor != "" && !strings.HasSuffix(clusterClass.Name, DerivedName("", settings.DerivedFor)):
		return field.ErrorList{refuseDerivedSetting(settingsPath(clusterClass))}
	}
	for _, class := range settings.ToDerive() {
		_, problems := Derive(clusterClass, class)
		errs = append(errs, problems...)
	}
	return errs
}

// Withdrawn lists the control-plane classes of old that updated lacks, or gives other kinds.
// It returns none if updated's settings cannot be read.
func Withdrawn(old, updated *clusterv1.ClusterClass) []string {
	before, _ := SettingsOf(old)
	after, errs := SettingsOf(updated)
	if len(errs) > 0 {
		return nil
	}
	return slices.DeleteFunc(before.Names(), func(name string) bool {
		now := after.Class(name)
		if now == nil {
			return false
		}
		oldKinds := Kinds(before.Class(name).controlPlane(old.Spec.ControlPlane))
		return oldKinds == Kinds(now.controlPlane(updated.Spec.ControlPlane))
	})
}

// RefuseWithdrawal refuses the removal of a class from old, and names the Clusters that use it.
func RefuseWithdrawal(old *clusterv1.ClusterClass, class string, users []string) *field.Error {
	return refusal.ClassInUse.Invalid(classesPath(old), class, "the class cannot go or change kind while it is used by %s; move them to another class or ClusterClass first",
		strings.Join(slices.Sorted(slices.Values(users)), ", "))
}

// RefuseDeletion refuses the deletion of a base, and names the Clusters that use its derived classes.
func RefuseDeletion(base *clusterv1.ClusterClass, users []string) *field.Error {
	return refusal.ClassInUse.Invalid(field.NewPath("metadata", "name"), base.Name, "its derived classes are used by %s; delete them or move them to another ClusterClass first",
		strings.Join(slices.Sorted(slices.Values(users)), ", "))
}
