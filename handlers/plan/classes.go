package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/manifests"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/suggest"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/classes"
)

// management is a management cluster that has been given the ClusterClasses of some files.
type management struct {
	server
	files *manifests.Set
	// templates holds what the valid ClusterClasses refer to, in the version that they ask for.
	templates map[corev1.ObjectReference]*unstructured.Unstructured
	// refused are the ClusterClasses that are in the files but not in the server.
	refused  sets.Set[client.ObjectKey]
	refusals []manifests.Problem
	// borrowed holds the objects, by title, that are not from these files but from later ones.
	borrowed sets.Set[string]
}

func title(kind, namespace, name string) string { return kind + " " + namespace + "/" + name }

// borrowedBy lists what has been borrowed of a ClusterClass and its templates.
func (m *management) borrowedBy(class *clusterv1.ClusterClass) []string {
	own := title("ClusterClass", class.Namespace, cmp.Or(class.Labels[api.DerivedFromLabel], class.Name))
	if m.borrowed.Has(own) {
		return []string{own}
	}
	used := sets.New[string]()
	for _, ref := range references(class) {
		used.Insert(title(ref.Kind, ref.Namespace, ref.Name))
	}
	return sets.List(used.Intersection(m.borrowed))
}

// install admits and reconciles the ClusterClasses. before, unless nil, has their earlier versions.
func install(ctx context.Context, files *manifests.Set, before *management) *management {
	m := &management{
		server: server{Client: newFake(), classes: map[client.ObjectKey]*clusterv1.ClusterClass{}},
		files:  files, templates: map[corev1.ObjectReference]*unstructured.Unstructured{}, refused: sets.New[client.ObjectKey](),
	}
	for _, source := range files.Classes {
		class := source.Object.DeepCopy()
		if slices.ContainsFunc(files.Classes, func(base manifests.Sourced[*clusterv1.ClusterClass]) bool {
			return base.Object.Namespace == class.Namespace && classes.IsDerivedFrom(class, base.Object.Name)
		}) {
			continue // it is derived again
		}
		lines := m.add(ctx, class, before)
		settings, _ := classes.SettingsOf(class)
		for _, c := range settings.ToDerive() {
			if len(lines) == 0 {
				derived, _ := classes.Derive(class, c) // add has checked it
				for _, line := range m.add(ctx, derived, nil) {
					lines = append(lines, "its class "+c.Name+": "+line)
				}
			}
		}
		if len(lines) > 0 {
			m.refusals = append(m.refusals, source.Problems(lines...)...)
			m.refused.Insert(client.ObjectKeyFromObject(class))
			delete(m.classes, client.ObjectKeyFromObject(class))
		}
	}
	return m
}

func (m *management) add(ctx context.Context, class *clusterv1.ClusterClass, before *management) []string {
	key := client.ObjectKeyFromObject(class)
	class = &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Labels: class.Labels, Generation: 1}, Spec: class.Spec}
	if lines := slices.Concat(m.validate(ctx, class, before), m.findTemplates(class)); len(lines) > 0 {
		return lines
	}
	objects := map[corev1.ObjectReference]client.Object{{}: class.DeepCopy()}
	for _, ref := range references(class) {
		template := &unstructured.Unstructured{}
		template.SetGroupVersionKind(ref.GroupVersionKind())
		template.SetNamespace(ref.Namespace)
		template.SetName(ref.Name)
		objects[ref] = template
	}
	own := server{Client: newFake(slices.Collect(maps.Values(objects))...)}
	controller := &clusterclass.Reconciler{Client: own, RuntimeClient: &extension{}}
	// The first pass only notes that the ClusterClass is not paused.
	for range 2 {
		if _, err := controller.Reconcile(ctx, reconcile.Request{NamespacedName: key}); err != nil {
			return messages(err)
		}
	}
	if err := own.Get(ctx, key, class); err != nil {
		return messages(err)
	}
	m.classes[key] = class
	return nil
}

func (m *management) validate(ctx context.Context, class *clusterv1.ClusterClass, before *management) []string {
	var old *clusterv1.ClusterClass
	users := server{Client: m.Client}
	if before != nil {
		old = before.classes[client.ObjectKeyFromObject(class)]
		// The Clusters count as they will be: one edit may stop using a class and remove it.
		for _, c := range m.files.Clusters {
			if find(before.files.Clusters, c.Object) != nil {
				users.clusters = append(users.clusters, *c.Object)
			}
		}
	}
	errs, err := review.Class(ctx, kube.Direct(users), class, old)
	theirs := &capiadmission.ClusterClass{Client: users}
	var refused error
	if old == nil {
		_, refused = theirs.ValidateCreate(ctx, class)
	} else {
		_, refused = theirs.ValidateUpdate(ctx, old, class)
	}
	return slices.Concat(refusal.Lines(errs), messages(err), messages(refused))
}

func (m *management) findTemplates(class *clusterv1.ClusterClass) []string {
	var errs field.ErrorList
	for path, ref := range references(class) {
		kind := ref.GroupVersionKind()
		found := m.files.Templates[manifests.TemplateKey{GroupKind: kind.GroupKind(), ObjectKey: client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}}]
		if found == nil {
			var known []string
			for key := range m.files.Templates {
				if key.GroupKind == kind.GroupKind() && key.Namespace == ref.Namespace {
					known = append(known, key.Name)
				}
			}
			errs = append(errs, refusal.InvalidFile.Invalid(field.NewPath(path), ref.Name,
				"no file has this %s in the namespace %s; add its file with -f, or mend the name: %s", ref.Kind, ref.Namespace, suggest.OneOf(ref.Name, known)))
			continue
		}
		template, problems := manifests.Convert(found.Object, kind.Version)
		if errs = append(errs, problems...); template.GetAPIVersion() != ref.APIVersion {
			errs = append(errs, refusal.InvalidFile.Invalid(field.NewPath(path), ref.APIVersion,
				"%s has the template as %s, and only its provider can convert it; use one version in both", found.File, template.GetAPIVersion()))
		}
		m.templates[ref] = template
	}
	return refusal.Lines(errs)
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

// find returns the object in list that has o's namespace and name, or nil.
func find[T client.Object](list []manifests.Sourced[T], o T) *manifests.Sourced[T] {
	for i := range list {
		if list[i].Object.GetName() == o.GetName() && list[i].Object.GetNamespace() == o.GetNamespace() {
			return &list[i]
		}
	}
	return nil
}
