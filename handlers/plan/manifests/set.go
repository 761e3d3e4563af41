package manifests

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/refusal"
)

// Set is the objects that a plan needs. Clusters and ClusterClasses are v1beta2, whatever their files have.
type Set struct {
	Clusters  map[client.ObjectKey]*Cluster
	Classes   map[client.ObjectKey]*Class
	Templates map[TemplateKey]*Template
	// Unmanaged holds, by Title, Cluster API's other objects that may bear on machines, such as a MachineDeployment that no topology makes.
	Unmanaged map[string]*Sourced[*unstructured.Unstructured]
	// Problems are what is wrong inside the files.
	Problems []Problem
	// Warnings name the keys that the objects have been read without.
	Warnings []Problem
	// Unread holds the Title of each object that is left out for a problem.
	Unread sets.Set[string]
	// Partial says that some problem hides what a document holds.
	Partial bool

	origins map[string]object
	// kustomizations are by their folders' absolute paths.
	kustomizations map[string]kustomization
	inputs         []input
	plainCharts    sets.Set[string]
	// files have an object of Cluster API's, and kustomized holds the kustomization that changes each, if one does.
	files      sets.Set[string]
	kustomized map[string]string
	// resources are the absolute paths that kustomizations list.
	resources sets.Set[string]
}

// Sourced is an object with its file.
type Sourced[T client.Object] struct {
	Object T
	File   string
	// Written is the object in its file's own version.
	Written *unstructured.Unstructured
}

type (
	// Cluster is a Cluster with its file.
	Cluster = Sourced[*clusterv1.Cluster]
	// Class is a ClusterClass with its file.
	Class = Sourced[*clusterv1.ClusterClass]
	// Template is a template in its file's own version.
	Template = Sourced[*unstructured.Unstructured]
)

// TemplateKey finds a template in any version.
type TemplateKey struct {
	schema.GroupKind
	client.ObjectKey
}

// KeyOf returns the key of the template that a reference names.
func KeyOf(ref corev1.ObjectReference) TemplateKey {
	return TemplateKey{ref.GroupVersionKind().GroupKind(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}}
}

// Title names an object in a message.
func Title(kind string, key client.ObjectKey) string { return kind + " " + key.String() }

// Problem is something that is wrong with a file, or with an object in it.
type Problem struct {
	File string `json:"file"`
	// Object is a kind and a name.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	return refusal.Printable(strings.Join(slices.DeleteFunc([]string{p.File, p.Object, p.Message}, func(s string) bool { return s == "" }), ": "))
}

func invalid(file, object, format string, args ...any) Problem {
	return Problem{file, object, fmt.Sprintf(format, args...) + " [" + string(refusal.InvalidFile) + "]"}
}

// Problems makes a Problem of each message about the object.
func (s Sourced[T]) Problems(messages ...string) []Problem {
	problems := make([]Problem, len(messages))
	for i, message := range messages {
		problems[i] = Problem{s.File, s.Object.GetObjectKind().GroupVersionKind().Kind + " " + s.Object.GetName(), message}
	}
	return problems
}

// NewSet returns an empty Set.
func NewSet() *Set {
	return &Set{
		Clusters: map[client.ObjectKey]*Cluster{}, Classes: map[client.ObjectKey]*Class{}, Templates: map[TemplateKey]*Template{},
		Unmanaged: map[string]*Sourced[*unstructured.Unstructured]{}, resources: sets.New[string](), kustomizations: map[string]kustomization{},
		Unread: sets.New[string](), origins: map[string]object{}, files: sets.New[string](), kustomized: map[string]string{},
	}
}

// Put sets a Cluster, a ClusterClass or a template that an API server has given or would store.
func (s *Set) Put(file string, o *unstructured.Unstructured) { s.keep(decode(file, o)) }

// Refuse takes out an object that an API server would not take.
func (s *Set) Refuse(file string, written *unstructured.Unstructured, err error) {
	o := object{file: file, written: written}
	o.problems = []Problem{invalid(file, o.title(), "%v", err)}
	s.keep(o)
}

func (s *Set) gather(f findings, earlier bool) {
	s.Problems, s.Partial = append(s.Problems, f.problems...), s.Partial || len(f.problems) > 0
	s.inputs = append(s.inputs, f.inputs...)
	for _, k := range f.kustomizations {
		s.kustomizations[absolute(filepath.Dir(k.file))] = k
	}
	for _, o := range f.unmanaged {
		s.Unmanaged[Title(o.Object.GetKind(), client.ObjectKeyFromObject(o.Object))] = o
	}
	for _, o := range f.objects {
		gvk := o.written.GroupVersionKind()
		identity := fmt.Sprint(gvk.GroupKind(), client.ObjectKeyFromObject(o.written))
		first, twice := s.origins[identity]
		if isClusterAPI(gvk.Group) {
			s.files.Insert(o.file)
		}
		switch {
		case !twice || !isClusterAPI(gvk.Group):
		case reflect.DeepEqual(first.written, o.written):
			continue
		case !earlier || o.cluster == nil || first.isStored() == o.isStored():
			o.problems = []Problem{invalid(o.file, o.title(), "it is also in %s, and the two differ; keep one of them", first.file)}
		case first.isStored():
			continue
		}
		s.origins[identity], s.Warnings = o, append(s.Warnings, o.warnings...)
		s.keep(o)
	}
}

func (s *Set) keep(o object) {
	key := client.ObjectKeyFromObject(o.written)
	title := Title(o.written.GetKind(), key)
	s.Problems = append(s.Problems, o.problems...)
	if len(o.problems) > 0 {
		s.Unread.Insert(title)
	}
	switch usable := !s.Unread.Has(title); o.written.GetKind() {
	case clusterv1.ClusterKind:
		store(s.Clusters, key, &Cluster{o.cluster, o.file, o.written}, usable)
	case clusterv1.ClusterClassKind:
		store(s.Classes, key, &Class{o.class, o.file, o.written}, usable)
	default:
		store(s.Templates, TemplateKey{o.written.GroupVersionKind().GroupKind(), key}, &Template{o.written, o.file, o.written}, usable)
	}
}

func store[K comparable, V any](m map[K]V, key K, value V, usable bool) {
	if usable {
		m[key] = value
	} else {
		delete(m, key)
	}
}
