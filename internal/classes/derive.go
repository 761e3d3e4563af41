package classes

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// DerivedName is the name of a derived class's ClusterClass.
func DerivedName(base, class string) string { return base + "-" + class }

// BaseNames lists the bases that a ClusterClass of this name could be derived from.
func BaseNames(name string) []string {
	var names []string
	for i, r := range name {
		if r == '-' {
			names = append(names, name[:i])
		}
	}
	return names
}

// IsDerivedFrom reports whether faultline made a ClusterClass from the base of that name. The label or the owner
// reference is enough, because an edit can remove the first, and a restore from a backup the second.
func IsDerivedFrom(o metav1.Object, base string) bool {
	owner := metav1.GetControllerOfNoCopy(o)
	ownedByBase := owner != nil && owner.Kind == clusterv1.ClusterClassKind && owner.Name == base
	labelled := o.GetLabels()[api.DerivedFromLabel] == base
	return strings.HasPrefix(o.GetName(), base+"-") && (labelled || ownedByBase)
}

// Derive returns the ClusterClass of one of a base's derived classes.
func Derive(base *clusterv1.ClusterClass, class Class) (*clusterv1.ClusterClass, field.ErrorList) {
	derived := &clusterv1.ClusterClass{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: clusterv1.ClusterClassKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: base.Namespace, Name: DerivedName(base.Name, class.Name), Labels: derivedLabels(base)},
		Spec:       *base.Spec.DeepCopy(),
	}
	spec := &derived.Spec
	spec.ControlPlane = class.controlPlane(spec.ControlPlane)
	var patches []clusterv1.ClusterClassPatch
	for _, patch := range spec.Patches {
		patch.Definitions = applicableDefinitions(patch.Definitions, *spec)
		isEmpty := patch.External == nil && len(patch.Definitions) == 0
		switch {
		case isFaultline(patch):
			patch.External.Settings = labels.Merge(patch.External.Settings, labels.Set{derivedSetting: class.Name})
			patches = append(append(patches, class.Patches...), patch)
		case !slices.Contains(class.SkipPatches, patch.Name) && !isEmpty:
			patches = append(patches, patch)
		}
	}
	spec.Patches = patches
	return derived, checkDerived(base, derived, class)
}

// pruningLabels are the labels, and prefixes ending in "/", by which deployment tools find their objects.
// A tool would prune a derived ClusterClass that inherited one.
var pruningLabels = []string{
	"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/", "heritage", "release", "argocd.argoproj.io/",
	"kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "applyset.kubernetes.io/", "kapp.k14s.io/",
}

func isPruningLabel(key string) bool {
	return slices.ContainsFunc(pruningLabels, func(label string) bool {
		if strings.HasSuffix(label, "/") {
			return strings.HasPrefix(key, label)
		}
		return key == label
	})
}

func derivedLabels(base *clusterv1.ClusterClass) map[string]string {
	kept := map[string]string{}
	for key, value := range base.Labels {
		if !isPruningLabel(key) {
			kept[key] = value
		}
	}
	kept[api.DerivedFromLabel] = base.Name
	return kept
}

func checkDerived(base, derived *clusterv1.ClusterClass, class Class) field.ErrorList {
	var (
		errs      field.ErrorList
		skippable []string
	)
	path := classesPath(base).Child("classes").Key(class.Name)
	if len(base.Name) > validation.LabelValueMaxLength {
		errs = append(errs, refusal.InvalidSettings.Forbidden(path, "the name of a ClusterClass with derived classes goes into a label; shorten it to %d characters", validation.LabelValueMaxLength))
	}
	for _, patch := range base.Spec.Patches {
		if !isFaultline(patch) {
			skippable = append(skippable, patch.Name)
		}
	}
	for _, name := range class.SkipPatches {
		if !slices.Contains(skippable, name) {
			errs = append(errs, refusal.InvalidSettings.Invalid(path.Child("skipPatches"), name, "not a patch that can be skipped; %s", words.OneOf(name, skippable)))
		}
	}
	uses := map[string]int{}
	for _, patch := range derived.Spec.Patches {
		uses[patch.Name]++
	}
	for _, patch := range class.Patches {
		at := path.Child("patches").Key(patch.Name)
		if uses[patch.Name] > 1 {
			errs = append(errs, refusal.Duplicate.Invalid(at.Child("name"), patch.Name, "another patch has this name; rename one, or list the ClusterClass's in skipPatches"))
		}
		if patch.Name == "" || patch.External != nil || len(patch.Definitions) == 0 {
			errs = append(errs, refusal.InvalidSettings.Required(at, "a class's patch is an inline one; give it a name and definitions"))
		}
		for i, d := range patch.Definitions {
			if !selects(d.Selector, derived.Spec) {
				errs = append(errs, refusal.InvalidSettings.Invalid(at.Child("definitions").Index(i).Child("selector"), d.Selector.APIVersion+" "+d.Selector.Kind,
					"selects nothing in this class, whose control plane is %s; mend its apiVersion, kind or matchResources", Kinds(derived.Spec.ControlPlane)))
			}
		}
	}
	return errs
}

// Kinds names the kinds of a control plane's templates. Cluster API lets no Cluster or ClusterClass change them.
func Kinds(cp clusterv1.ControlPlaneClass) string {
	return cp.TemplateRef.Kind + " with " + cmp.Or(cp.MachineInfrastructure.TemplateRef.Kind, "no machines")
}

// RefuseTaken refuses a derived class whose name is already taken by an unrelated ClusterClass.
func RefuseTaken(path *field.Path, base, class string) *field.Error {
	return refusal.NameClash.Invalid(path, class, "the class needs the ClusterClass %s, which exists and was not derived from %s; rename one of the two", DerivedName(base, class), base)
}

// Family is a ClusterClass together with its base.
type Family struct {
	// Named is the ClusterClass that was asked for. Base is the same, unless that is derived and its base exists.
	Named, Base *clusterv1.ClusterClass
}

// For returns the ClusterClass that serves a control-plane class.
func (f Family) For(class Class) *clusterv1.ClusterClass {
	switch {
	case !class.Derived():
		return f.Base
	case f.Named.Name == DerivedName(f.Base.Name, class.Name):
		return f.Named
	}
	derived, _ := Derive(f.Base, class) // the errors are reported when the base is validated
	derived.Status.Variables = f.Base.Status.Variables
	return derived
}
