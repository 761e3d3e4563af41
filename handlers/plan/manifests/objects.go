package manifests

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
	"github.com/capi-faultline/faultline/internal/words"
)

// findings are what one document holds.
type findings struct {
	objects        []object
	unmanaged      []*Sourced[*unstructured.Unstructured]
	kustomizations []kustomization
	inputs         []input
	// problems are those that belong to no object that a plan knows.
	problems []Problem
}

// object is a Cluster, a ClusterClass or a template.
type object struct {
	file               string
	written            *unstructured.Unstructured
	cluster            *clusterv1.Cluster
	class              *clusterv1.ClusterClass
	problems, warnings []Problem
}

func (o object) title() string {
	return strings.TrimSpace(o.written.GetKind() + " " + o.written.GetName())
}

// isStored reports whether the object comes from an API server.
func (o object) isStored() bool { return o.written.GetUID() != "" }

func isClusterAPI(apiVersion string) bool {
	return strings.Contains(apiVersion, "x-k8s.io") && strings.Contains(apiVersion, "cluster")
}

// isHarmless matches the groups and kinds of Cluster API's that have no say in which machines there are.
var isHarmless = regexp.MustCompile(`^(addons|clusterctl|ipam)\.|Identity$`)

var coreKinds = kube.Scheme().KnownTypes(clusterv1.GroupVersion)

func (f *findings) value(d document, value any, namespace string) {
	fields, _ := value.(map[string]any)
	o := &unstructured.Unstructured{Object: fields}
	if o.GetKind() == "" && (o.GetAPIVersion() == "" || !d.named && !isClusterAPI(o.GetAPIVersion())) {
		if d.named {
			f.problems = append(f.problems, invalid(d.file, "", "a document is not a Kubernetes object; give it apiVersion and kind, or put objects in a List"))
		}
		content, _ := json.Marshal(value) // it has come from JSON
		f.inputs = append(f.inputs, d.textInput(helmOutput, content))
		return
	}
	gvk, title := o.GroupVersionKind(), object{written: o}.title()
	core := gvk.Group == clusterv1.GroupVersion.Group
	isTopology := gvk.Kind == "Cluster" || gvk.Kind == "ClusterClass"
	hasWrongGroup := isTopology && !core && (gvk.Group == "" || isClusterAPI(gvk.Group) || namesClass(o))
	hasWrongVersion := isTopology && core && gvk.Version != "v1beta1" && gvk.Version != "v1beta2"
	switch {
	case o.IsList():
		for _, item := range o.Object["items"].([]any) {
			f.value(d, item, namespace)
		}
	case core && coreKinds[gvk.Kind] == nil:
		f.problems = append(f.problems, invalid(d.file, title, "Cluster API has no kind %q; %s", gvk.Kind, words.OneOf(gvk.Kind, []string{"Cluster", "ClusterClass"})))
	case hasWrongGroup, hasWrongVersion:
		f.problems = append(f.problems, invalid(d.file, title, "its apiVersion is %q; use %s, or v1beta1", o.GetAPIVersion(), clusterv1.GroupVersion))
	case isTopology && core, strings.HasSuffix(gvk.Kind, clusterv1.TemplateSuffix): // a provider may have a group of its own
		if _, _, err := unstructured.NestedString(o.Object, "metadata", "namespace"); err == nil {
			o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		}
		f.objects = append(f.objects, decode(d.file, o))
	case isClusterAPI(gvk.Group) && !isHarmless.MatchString(gvk.Group+"/"+gvk.Kind):
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
		f.unmanaged = append(f.unmanaged, &Sourced[*unstructured.Unstructured]{o, d.file, o})
	default:
		if in, mayAlter := objectInput(d.file, o); mayAlter {
			f.inputs = append(f.inputs, in)
		}
	}
}

// namesClass tells Cluster API's Cluster, whatever its apiVersion says, from the other kinds of that name.
func namesClass(o *unstructured.Unstructured) bool {
	topology, _, _ := unstructured.NestedMap(o.Object, "spec", "topology")
	return topology["classRef"] != nil || topology["class"] != nil
}

func decode(file string, written *unstructured.Unstructured) object {
	o := object{file: file, written: written}
	if !isClusterAPI(written.GetAPIVersion()) {
		return o
	}
	var errs field.ErrorList
	switch written.GetKind() {
	case clusterv1.ClusterKind:
		o.cluster, errs = toHub(written, conversion.ConvertClusterV1Beta1ToHub)
	case clusterv1.ClusterClassKind:
		o.class, errs = toHub(written, conversion.ConvertClusterClassV1Beta1ToHub)
	default:
		_, errs = Convert(written, written.GroupVersionKind().Version)
	}
	// A ClusterClass and its templates are often a provider's, and installed by a tool that does not mind an unknown key.
	onlyUnknownKeys := len(errs) > 0 && !slices.ContainsFunc(errs, func(err *field.Error) bool { return !strict.IsUnknownKey(err) })
	if o.cluster == nil && onlyUnknownKeys {
		for _, err := range errs {
			o.warnings = append(o.warnings, Problem{file, o.title(), "the API server prunes " + err.Field + ", and kubectl apply refuses it: " + err.Detail})
		}
		errs = nil
		if o.class == nil {
			prune(written)
		}
	}
	errs = blameVariables(written, errs)
	if len(errs) == 0 && written.GetName() == "" {
		errs = append(errs, refusal.InvalidFile.Required(field.NewPath("metadata", "name"), "give the object a name, as text"))
	}
	for _, line := range refusal.Lines(errs) {
		o.problems = append(o.problems, Problem{file, o.title(), line})
	}
	return o
}
