package plan

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// findTemplates fetches those of a ClusterClass from the files, in the versions that it asks for.
func (m *management) findTemplates(class *clusterv1.ClusterClass) []string {
	var errs field.ErrorList
	for path, ref := range references(class) {
		found := m.files.Templates[manifests.KeyOf(ref)]
		if found == nil {
			errs = append(errs, refusal.InvalidFile.Invalid(field.NewPath(path), ref.Name, "%s", m.describeMissingTemplate(manifests.KeyOf(ref))))
			continue
		}
		template, problems := manifests.Served(found.Object, ref.GroupVersionKind().Version)
		errs = append(errs, problems...)
		if template.GetAPIVersion() != ref.APIVersion {
			m.unconverted[ref] = fmt.Sprintf("the %s %s is %s, the ClusterClass asks for it as %s, and only its provider can convert it",
				ref.Kind, ref.Name, template.GroupVersionKind().Version, ref.GroupVersionKind().Version)
			template = template.DeepCopy()
			template.SetAPIVersion(ref.APIVersion)
		}
		m.templates[ref] = template
	}
	return refusal.Lines(errs)
}

// unconvertedOf words each of a ClusterClass's templates that is used in another version than its file has.
func (m *management) unconvertedOf(class *clusterv1.ClusterClass) (lines []string) {
	if len(m.unconverted) == 0 {
		return nil // finding the templates derives each class again
	}
	for _, ref := range familyReferences(class) {
		if line := m.unconverted[ref]; line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (m *management) describeMissingTemplate(wanted manifests.TemplateKey) string {
	var others []client.ObjectKey
	for key := range m.files.Templates {
		if key.GroupKind == wanted.GroupKind {
			others = append(others, key.ObjectKey)
		}
	}
	return m.describeMissing(wanted.Kind, wanted.ObjectKey, others)
}

// describeMissing says why an object is not among the others of its kind, and what the user can do.
func (m *management) describeMissing(kind string, key client.ObjectKey, others []client.ObjectKey) string {
	var known, elsewhere []string
	for _, other := range others {
		if other.Namespace == key.Namespace {
			known = append(known, other.Name)
		} else if other.Name == key.Name {
			elsewhere = append(elsewhere, other.Namespace)
		}
	}
	isClass, otherwise := kind == clusterv1.ClusterClassKind, "move it there"
	if isClass {
		otherwise = "set classRef.namespace"
	}
	switch {
	case m.files.Unread.Has(manifests.Title(kind, key)) || isClass && m.refused.Has(key):
		return "that " + kind + " is refused; mend it first"
	case len(elsewhere) > 0:
		return fmt.Sprintf("the files have this %s in the namespace %s, but not in %s; pass -n %[3]s if its file names no namespace, or else %s", kind, slices.Min(elsewhere), key.Namespace, otherwise)
	case m.remote != nil:
		return fmt.Sprintf("neither a file nor the management cluster has this %s in the namespace %s; add its file with -f, or mend the name", kind, key.Namespace)
	case len(known) == 0:
		return fmt.Sprintf("no file has this %s in the namespace %s; add its file with -f, or read it from the management cluster with --live", kind, key.Namespace)
	}
	return fmt.Sprintf("no file has this %s in the namespace %s; add its file with -f, or mend the name: %s", kind, key.Namespace, words.OneOf(key.Name, known))
}

// references lists the templates that a ClusterClass renders, by the fields that name them.
func references(class *clusterv1.ClusterClass) map[string]corev1.ObjectReference {
	refs := map[string]corev1.ObjectReference{}
	add := func(path string, ref clusterv1.ClusterClassTemplateReference) {
		if ref.IsDefined() {
			refs["spec."+path+".templateRef"] = *ref.ToObjectReference(class.Namespace)
		}
	}
	add("infrastructure", class.Spec.Infrastructure.TemplateRef)
	add("controlPlane", class.Spec.ControlPlane.TemplateRef)
	add("controlPlane.machineInfrastructure", class.Spec.ControlPlane.MachineInfrastructure.TemplateRef)
	for _, c := range class.Spec.Workers.MachineDeployments {
		add("workers.machineDeployments["+c.Class+"].bootstrap", c.Bootstrap.TemplateRef)
		add("workers.machineDeployments["+c.Class+"].infrastructure", c.Infrastructure.TemplateRef)
	}
	for _, c := range class.Spec.Workers.MachinePools {
		add("workers.machinePools["+c.Class+"].bootstrap", c.Bootstrap.TemplateRef)
		add("workers.machinePools["+c.Class+"].infrastructure", c.Infrastructure.TemplateRef)
	}
	return refs
}

// family returns a ClusterClass, followed by those that are derived from it. Admission says what is wrong with any of them.
func family(base *clusterv1.ClusterClass) []*clusterv1.ClusterClass {
	members := []*clusterv1.ClusterClass{base}
	settings, errs := classes.SettingsOf(base)
	for _, class := range settings.ToDerive() {
		if len(errs) == 0 {
			derived, _ := classes.Derive(base, class)
			members = append(members, derived)
		}
	}
	return members
}

func familyReferences(base *clusterv1.ClusterClass) (refs []corev1.ObjectReference) {
	for _, member := range family(base) {
		named := references(member)
		for _, path := range slices.Sorted(maps.Keys(named)) {
			refs = append(refs, named[path])
		}
	}
	return refs
}

// classContents is the spec of a ClusterClass and of each of its templates.
type classContents struct {
	spec clusterv1.ClusterClassSpec
	// templates holds the version and the spec of each, as template JSON.
	templates map[corev1.ObjectReference][2]any
}

func contentsOf(base *clusterv1.ClusterClass, files *manifests.Set) *classContents {
	made := &classContents{spec: base.Spec, templates: map[corev1.ObjectReference][2]any{}}
	for _, ref := range familyReferences(base) {
		if template := files.Templates[manifests.KeyOf(ref)]; template != nil {
			made.templates[ref] = [2]any{template.Object.GetAPIVersion(), template.Object.Object["spec"]}
		}
	}
	return made
}
