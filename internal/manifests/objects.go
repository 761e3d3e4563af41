package manifests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/suggest"
)

// Set is the objects that a plan needs. Clusters and ClusterClasses are v1beta2, whatever their files have.
type Set struct {
	Clusters  []Sourced[*clusterv1.Cluster]
	Classes   []Sourced[*clusterv1.ClusterClass]
	Templates map[TemplateKey]*Template
}

// Sourced is an object with its file.
type Sourced[T client.Object] struct {
	Object T
	File   string
}

// Problems makes a Problem of each message about the object.
func (s Sourced[T]) Problems(messages ...string) []Problem {
	problems := make([]Problem, len(messages))
	for i, message := range messages {
		problems[i] = Problem{s.File, s.Object.GetObjectKind().GroupVersionKind().Kind + " " + s.Object.GetName(), message}
	}
	return problems
}

// Template is a template in its file's own version.
type Template = Sourced[*unstructured.Unstructured]

// TemplateKey finds a template in any version.
type TemplateKey struct {
	schema.GroupKind
	client.ObjectKey
}

func isClusterAPI(apiVersion string) bool {
	return strings.Contains(apiVersion, "x-k8s.io") && strings.Contains(apiVersion, "cluster")
}

var coreKinds = kube.Scheme().KnownTypes(clusterv1.GroupVersion)

func (r *reader) document(file string, data []byte, named bool) {
	o := &unstructured.Unstructured{}
	if len(data) == 0 || string(data) == "null" {
		return
	}
	if err := utiljson.Unmarshal(data, &o.Object); err != nil || o.GetKind() == "" && o.GetAPIVersion() == "" {
		if named {
			r.fail(file, "", "a document is not a Kubernetes object; give it apiVersion and kind, or put objects in a List")
		}
		return
	}
	gvk, title := o.GroupVersionKind(), strings.TrimSpace(o.GetKind()+" "+o.GetName())
	core := gvk.Group == clusterv1.GroupVersion.Group
	switch isTopology := gvk.Kind == "Cluster" || gvk.Kind == "ClusterClass"; {
	case o.IsList():
		for _, item := range o.Object["items"].([]any) {
			data, _ := json.Marshal(item) // it has come from JSON
			r.document(file, data, named)
		}
	case core && coreKinds[gvk.Kind] == nil:
		r.fail(file, title, "Cluster API has no kind %q; %s", gvk.Kind, suggest.OneOf(gvk.Kind, []string{"Cluster", "ClusterClass"}))
	case isTopology && !core && (gvk.Group == "" || isClusterAPI(gvk.Group) || namesClass(o)), isTopology && core && gvk.Version != "v1beta1" && gvk.Version != "v1beta2":
		r.fail(file, title, "its apiVersion is %q; use %s, or v1beta1", o.GetAPIVersion(), clusterv1.GroupVersion)
	case isTopology && core, isClusterAPI(gvk.Group) && strings.HasSuffix(gvk.Kind, clusterv1.TemplateSuffix):
		r.object(file, title, o)
	case strings.HasSuffix(gvk.Kind, clusterv1.TemplateSuffix): // it may be a provider's, in a group of its own
		o.SetNamespace(cmp.Or(o.GetNamespace(), r.namespace))
		r.Templates[TemplateKey{gvk.GroupKind(), client.ObjectKeyFromObject(o)}] = &Template{o, file}
	}
}

// namesClass tells Cluster API's Cluster, whatever its apiVersion says, from the other kinds of that name.
func namesClass(o *unstructured.Unstructured) bool {
	topology, _, _ := unstructured.NestedMap(o.Object, "spec", "topology")
	return topology["classRef"] != nil || topology["class"] != nil
}

// origin is where an object was read. stored says that it comes from an API server.
type origin struct {
	file   string
	stored bool
}

func (r *reader) object(file, title string, o *unstructured.Unstructured) {
	if _, _, err := unstructured.NestedString(o.Object, "metadata", "namespace"); err == nil {
		o.SetNamespace(cmp.Or(o.GetNamespace(), r.namespace))
	}
	key, here := client.ObjectKeyFromObject(o), origin{file, o.GetUID() != ""}
	identity := fmt.Sprint(o.GroupVersionKind().GroupKind(), key)
	if first, twice := r.seen[identity]; twice {
		switch {
		case !r.earlier || o.GetKind() != "Cluster" || first.stored == here.stored:
			r.fail(file, title, "it is also in %s; keep one of the two", first.file)
			return
		case first.stored:
			return
		}
		r.Clusters = slices.DeleteFunc(r.Clusters, func(c Sourced[*clusterv1.Cluster]) bool { return client.ObjectKeyFromObject(c.Object) == key })
	}
	r.seen[identity] = here

	errs := unexpanded(o.Object, nil)
	if o.GetName() == "" {
		errs = append(errs, refusal.InvalidFile.Required(field.NewPath("metadata", "name"), "give the object a name, as text"))
	}
	if len(errs) == 0 {
		errs = r.keep(file, o)
	}
	for _, line := range refusal.Lines(errs) {
		r.problems = append(r.problems, Problem{file, title, line})
	}
}

func (r *reader) keep(file string, o *unstructured.Unstructured) (errs field.ErrorList) {
	switch o.GetKind() {
	case "Cluster":
		cluster, errs := toHub(o, conversion.ConvertClusterV1Beta1ToHub)
		r.Clusters = append(r.Clusters, Sourced[*clusterv1.Cluster]{cluster, file})
		return errs
	case "ClusterClass":
		class, errs := toHub(o, conversion.ConvertClusterClassV1Beta1ToHub)
		r.Classes = append(r.Classes, Sourced[*clusterv1.ClusterClass]{class, file})
		return errs
	}
	r.Templates[TemplateKey{o.GroupVersionKind().GroupKind(), client.ObjectKeyFromObject(o)}] = &Template{o, file}
	_, errs = Convert(o, o.GroupVersionKind().Version)
	return errs
}

// variable is clusterctl's and envsubst's syntax.
var variable = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*(:?[=-][^}\n]*)?\}`)

// forAShell are the fields that reach a machine, where its shell or its boot tool expands the same syntax.
var forAShell = sets.New("files", "bootCommands", "preKubeadmCommands", "postKubeadmCommands", "ignition", "nodeRegistration", "jsonPatches", "settings", "annotations", "status")

func unexpanded(value any, path *field.Path) (errs field.ErrorList) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if !forAShell.Has(key) {
				errs = append(errs, unexpanded(child, path.Child(key))...)
			}
		}
	case []any:
		for i, child := range value {
			errs = append(errs, unexpanded(child, path.Index(i))...)
		}
	case string:
		// Text with spaces is a script or a sentence.
		if variable.MatchString(value) && !strings.ContainsAny(variable.ReplaceAllString(value, ""), " \n") {
			errs = append(errs, refusal.InvalidFile.Invalid(path, value, "the variable has not been expanded; pass the file through clusterctl generate yaml, or envsubst"))
		}
	}
	return errs
}
