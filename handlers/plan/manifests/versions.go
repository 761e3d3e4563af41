package manifests

import (
	"context"
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	bootstrapconversion "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	controlplaneconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"

	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/strict"
)

// Hub is the version in which an API server stores Cluster API's own kinds.
const Hub = "v1beta2"

type converter struct {
	convert func(o *unstructured.Unstructured, version string) (*unstructured.Unstructured, field.ErrorList)
	// typed returns an empty object of a version.
	typed func(version string) runtime.Object
}

var kubeadm = map[string]converter{
	"KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io": newConverter(
		bootstrapconversion.ConvertKubeadmConfigTemplateV1Beta1ToHub, bootstrapconversion.ConvertKubeadmConfigTemplateHubToV1Beta1),
	"KubeadmControlPlaneTemplate.controlplane.cluster.x-k8s.io": newConverter(
		controlplaneconversion.ConvertKubeadmControlPlaneTemplateV1Beta1ToHub, controlplaneconversion.ConvertKubeadmControlPlaneTemplateHubToV1Beta1),
	"KubeadmControlPlane.controlplane.cluster.x-k8s.io": newConverter(
		controlplaneconversion.ConvertKubeadmControlPlaneV1Beta1ToHub, controlplaneconversion.ConvertKubeadmControlPlaneHubToV1Beta1),
}

// Convert returns one of kubeadm's objects in a version, and refuses a field that it cannot have.
// A provider's object is returned as it is: only the provider can convert or check it.
func Convert(o *unstructured.Unstructured, version string) (*unstructured.Unstructured, field.ErrorList) {
	if c, known := kubeadm[o.GroupVersionKind().GroupKind().String()]; known {
		return c.convert(o, version)
	}
	return o, nil
}

// prune removes from one of kubeadm's objects the fields that it cannot have.
func prune(o *unstructured.Unstructured) {
	typed := kubeadm[o.GroupVersionKind().GroupKind().String()].typed(o.GroupVersionKind().Version)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed) == nil {
		o.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // it has just come from there
	}
}

// Served returns a template as an API server gives it in a version. That converts what it stores, and so fills in
// the empty objects of v1beta1, which patches rely on.
func Served(o *unstructured.Unstructured, version string) (*unstructured.Unstructured, field.ErrorList) {
	if version == Hub || o.GroupVersionKind().Version != version {
		return Convert(o, version)
	}
	stored, errs := Convert(o, Hub)
	if len(errs) > 0 {
		return o, errs
	}
	served, errs := Convert(stored, version)
	o = &unstructured.Unstructured{Object: maps.Clone(o.Object)}
	o.Object["spec"] = WithoutNulls(served.Object["spec"])
	return o, errs
}

func newConverter[Old, New any](up func(context.Context, *Old, *New) error, down func(context.Context, *New, *Old) error) converter {
	typed := func(version string) runtime.Object {
		if version == Hub {
			return any(new(New)).(runtime.Object)
		}
		return any(new(Old)).(runtime.Object)
	}
	convert := func(o *unstructured.Unstructured, version string) (*unstructured.Unstructured, field.ErrorList) {
		hub, errs := toHub(o, up)
		if len(errs) > 0 || version == o.GroupVersionKind().Version {
			return o, errs
		}
		converted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hub)
		if old := new(Old); err == nil && version != Hub {
			if err = down(context.Background(), hub, old); err == nil {
				converted, err = runtime.DefaultUnstructuredConverter.ToUnstructured(old)
			}
		}
		if err != nil {
			return o, unconvertible(err)
		}
		result := &unstructured.Unstructured{Object: converted}
		result.SetGroupVersionKind(o.GroupVersionKind().GroupKind().WithVersion(version))
		return result, nil
	}
	return converter{convert, typed}
}

// toHub decodes strictly, and converts what is v1beta1.
func toHub[Old, New any](o *unstructured.Unstructured, up func(context.Context, *Old, *New) error) (*New, field.ErrorList) {
	data, _ := json.Marshal(o.Object) // it has come from JSON
	if o.GroupVersionKind().Version == Hub {
		hub, errs := strict.Decode[New](data, nil, refusal.InvalidFile)
		return &hub, errs
	}
	old, errs := strict.Decode[Old](data, nil, refusal.InvalidFile)
	hub := new(New)
	if err := up(context.Background(), &old, hub); err != nil {
		errs = append(errs, unconvertible(err)...)
	}
	any(hub).(runtime.Object).GetObjectKind().SetGroupVersionKind(o.GroupVersionKind().GroupKind().WithVersion(Hub))
	return hub, errs
}

func unconvertible(err error) field.ErrorList {
	return field.ErrorList{refusal.InvalidFile.Forbidden(field.NewPath("apiVersion"), "Cluster API cannot convert the object: %v", err)}
}
