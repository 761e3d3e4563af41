// Package merge works out what an API server would store if a manifest were applied over a stored object.
// It writes nothing, so it needs no right to write, as a dry run would.
package merge

import (
	"bytes"
	"cmp"
	"encoding/json"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smdmerge "sigs.k8s.io/structured-merge-diff/v6/merge"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Kind is one version of a CRD.
type Kind struct {
	structure *structuralschema.Structural
	parser    typed.ParseableType
}

// NewKind reads a version's schema.
func NewKind(root *apiextensionsv1.JSONSchemaProps) (*Kind, error) {
	internal := &apiextensions.JSONSchemaProps{}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(root, internal, nil); err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(internal)
	if err != nil {
		return nil, err
	}
	types, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{"root": structure.ToKubeOpenAPI()}, true)
	if err != nil {
		return nil, err
	}
	return &Kind{structure, (&typed.Parser{Schema: smdschema.Schema{Types: types.Types}}).Type("root")}, nil
}

// Apply returns the object, pruned and with the CRD's defaults, as it reaches the webhooks. stored is nil for a new one. The manifest
// is taken to be applied in the way, and by the field manager, that wrote the most of it before.
func (k *Kind) Apply(stored, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	result := userFields(manifest)
	if stored != nil {
		merged, err := k.mergeOver(stored, result)
		if err != nil {
			return nil, err
		}
		result = stored.DeepCopy()
		result.SetLabels(merged.GetLabels())
		result.SetAnnotations(merged.GetAnnotations())
		result.SetManagedFields(merged.GetManagedFields())
		result.Object["spec"] = merged.Object["spec"]
	}
	pruning.Prune(result.Object, k.structure, true)
	defaulting.Default(result.Object, k.structure)
	return result, nil
}

// userFields copies what a user writes of an object.
func userFields(o *unstructured.Unstructured) *unstructured.Unstructured {
	w := &unstructured.Unstructured{Object: map[string]any{"spec": runtime.DeepCopyJSONValue(o.Object["spec"])}}
	w.SetGroupVersionKind(o.GroupVersionKind())
	w.SetNamespace(o.GetNamespace())
	w.SetName(o.GetName())
	w.SetLabels(o.GetLabels())
	annotations := o.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	w.SetAnnotations(annotations)
	return w
}

func (k *Kind) mergeOver(stored, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	have, errHave := k.parser.FromUnstructured(userFields(stored).Object, typed.AllowDuplicates)
	want, errWant := k.parser.FromUnstructured(manifest.Object)
	if err := cmp.Or(errHave, errWant); err != nil {
		return nil, err
	}
	wanted, err := want.ToFieldSet()
	if err != nil {
		return nil, err
	}
	owners, writer := ownersOf(stored, wanted)
	last := &unstructured.Unstructured{}
	switch recorded := last.UnmarshalJSON([]byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])) == nil; {
	case writer != "" && owners[writer].Applied():
		return serverSide(have, want, owners, writer)
	case recorded && last.GetAPIVersion() == stored.GetAPIVersion():
	case writer != "":
		last.Object, _ = have.ExtractItems(owners[writer].Set().Leaves(), typed.WithAppendKeyFields()).AsValue().Unstructured().(map[string]any)
	default: // nothing tells who wrote what in this version, so the manifest replaces the whole spec
		last.Object = map[string]any{"spec": stored.Object["spec"]}
	}
	return clientSide(last, userFields(stored), manifest)
}

// ownersOf reads the managed fields of the object's own version, and names the manager that has the most of the wanted spec.
func ownersOf(stored *unstructured.Unstructured, wanted *fieldpath.Set) (owners fieldpath.ManagedFields, writer string) {
	owners, most := fieldpath.ManagedFields{}, 0
	for _, entry := range stored.GetManagedFields() {
		set := &fieldpath.Set{}
		if entry.Subresource != "" || entry.APIVersion != stored.GetAPIVersion() || entry.FieldsV1 == nil || set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		name := entry.Manager + "/" + string(entry.Operation)
		owners[name] = fieldpath.NewVersionedSet(set, anyVersion, entry.Operation == metav1.ManagedFieldsOperationApply)
		if shared := set.Intersection(wanted).WithPrefix(fieldpath.FieldNameElement("spec")).Leaves().Size(); shared > most {
			writer, most = name, shared
		}
	}
	return owners, writer
}

const anyVersion = fieldpath.APIVersion("same")

// oneVersion converts nothing, since all that is merged has one version.
type oneVersion struct{}

func (oneVersion) Convert(o *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return o, nil
}
func (oneVersion) IsMissingVersionError(error) bool { return false }

func serverSide(have, want *typed.TypedValue, owners fieldpath.ManagedFields, writer string) (*unstructured.Unstructured, error) {
	updater := (&smdmerge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	merged, owners, err := updater.Apply(have, want, anyVersion, owners, writer, true)
	if err != nil {
		return nil, err
	}
	claimed, errClaimed := owners[writer].Set().ToJSON()
	data, errData := json.Marshal(merged.AsValue().Unstructured())
	o := &unstructured.Unstructured{}
	err = cmp.Or(errClaimed, errData, o.UnmarshalJSON(data))
	o.SetManagedFields([]metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(string(claimed))}})
	return o, err
}

// clientSide is what kubectl apply and Helm do to a custom resource.
func clientSide(last, stored, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	encode := func(o *unstructured.Unstructured) []byte {
		data, _ := json.Marshal(o.Object) // it has come from JSON
		return data
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(encode(withAnnotationsMap(last)), encode(withAnnotationsMap(manifest)), encode(stored))
	if err != nil {
		return nil, err
	}
	data, err := jsonpatch.MergePatch(encode(stored), patch)
	o := &unstructured.Unstructured{}
	err = cmp.Or(err, o.UnmarshalJSON(data))
	o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(encode(manifest))}))
	return o, err
}

// withAnnotationsMap gives an object its annotations even if it has none, as kubectl does, so that a patch removes them one by one.
func withAnnotationsMap(o *unstructured.Unstructured) *unstructured.Unstructured {
	o = userFields(o)
	o.SetAnnotations(labels.Merge(o.GetAnnotations(), nil))
	return o
}
