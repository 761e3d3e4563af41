package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	capiadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capi-faultline/faultline/handlers/plan/manifests"
	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/pkg/api"
)

// management is a management cluster that has been given the ClusterClasses of some files.
type management struct {
	server
	files *manifests.Set
	// templates holds what the valid ClusterClasses refer to, in the version that they ask for.
	templates map[corev1.ObjectReference]*unstructured.Unstructured
	// contents holds what each valid ClusterClass, with its base and all that is derived from that, is made from.
	contents map[client.ObjectKey]*classContents
	// unconverted says, of a template that its file has in another version, that it is used as it is.
	unconverted map[corev1.ObjectReference]string
	// refused are the ClusterClasses that are in the files but not in the server.
	refused  sets.Set[client.ObjectKey]
	refusals []manifests.Problem
	// borrowed holds the titles of the objects that these files lack, and that are taken from the later files instead.
	borrowed sets.Set[string]
}

// borrowedBy lists what has been borrowed of a ClusterClass and its templates.
func (m *management) borrowedBy(class *clusterv1.ClusterClass) []string {
	own := manifests.Title(clusterv1.ClusterClassKind, client.ObjectKey{Namespace: class.Namespace, Name: cmp.Or(class.Labels[api.DerivedFromLabel], class.Name)})
	if m.borrowed.Has(own) {
		return []string{own}
	}
	used := sets.New[string]()
	for _, ref := range references(class) {
		used.Insert(manifests.Title(ref.Kind, manifests.KeyOf(ref).ObjectKey))
	}
	return sets.List(used.Intersection(m.borrowed))
}

// install admits and reconciles the ClusterClasses. before, unless nil, has their earlier versions.
func install(ctx context.Context, files *manifests.Set, before *management, from *remote) *management {
	m := &management{
		server: server{Client: newFake(), classes: map[client.ObjectKey]*clusterv1.ClusterClass{}, remote: from}, files: files,
		templates: map[corev1.ObjectReference]*unstructured.Unstructured{}, unconverted: map[corev1.ObjectReference]string{},
		contents: map[client.ObjectKey]*classContents{}, refused: sets.New[client.ObjectKey](),
	}
	for _, key := range sortedKeys(files.Classes) {
		source := files.Classes[key]
		hasBaseInFiles := slices.ContainsFunc(classes.BaseNames(key.Name), func(base string) bool {
			return files.Classes[client.ObjectKey{Namespace: key.Namespace, Name: base}] != nil && classes.IsDerivedFrom(source.Object, base)
		})
		if hasBaseInFiles {
			continue // it is derived again from that
		}
		members := family(source.Object.DeepCopy())
		lines := m.add(ctx, members[0], before)
		for _, derived := range members[1:] {
			if len(lines) == 0 {
				for _, line := range m.add(ctx, derived, nil) {
					lines = append(lines, "its class "+strings.TrimPrefix(derived.Name, classes.DerivedName(key.Name, ""))+": "+line)
				}
			}
		}
		if len(lines) > 0 {
			m.refusals = append(m.refusals, source.Problems(lines...)...)
			m.refused.Insert(key)
			delete(m.classes, key)
			continue
		}
		made := contentsOf(source.Object, files)
		for _, member := range members {
			m.contents[client.ObjectKeyFromObject(member)] = made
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
			return clusterAPIMessages(err)
		}
	}
	if err := own.Get(ctx, key, class); err != nil {
		return clusterAPIMessages(err)
	}
	if classes.UsesFaultline(class) {
		skipPlacementSchema(class)
	}
	m.classes[key] = class
	return nil
}

// skipPlacementSchema has Cluster API take any placement. Admission holds that to the same schema and the same rules
// first, and Cluster API would compile them again for each Cluster.
func skipPlacementSchema(class *clusterv1.ClusterClass) {
	for _, v := range class.Status.Variables {
		if v.Name == api.PlacementVariable && len(v.Definitions) == 1 {
			v.Definitions[0].Schema = anyValue
		}
	}
}

var anyValue = clusterv1.VariableSchema{OpenAPIV3Schema: clusterv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}}

func (m *management) validate(ctx context.Context, class *clusterv1.ClusterClass, before *management) []string {
	var old *clusterv1.ClusterClass
	users := server{Client: m.Client}
	if before != nil {
		old = before.classes[client.ObjectKeyFromObject(class)]
		// The Clusters count as they will be: one edit may stop using a class and remove it.
		for _, key := range sortedKeys(m.files.Clusters) {
			if before.files.Clusters[key] != nil {
				users.clusters = append(users.clusters, *m.files.Clusters[key].Object)
			}
		}
	}
	errs, _, err := review.Class(ctx, kube.Direct(users), class, old)
	capiWebhook := &capiadmission.ClusterClass{Client: users}
	var refused error
	if old == nil {
		_, refused = capiWebhook.ValidateCreate(ctx, class)
	} else {
		_, refused = capiWebhook.ValidateUpdate(ctx, old, class)
	}
	return slices.Concat(refusal.Lines(errs), clusterAPIMessages(err), clusterAPIMessages(refused))
}
