package model

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Objects returns what the API server holds, as kubectl apply has left it, with the ClusterClass's machine template and those made from it.
func (w *World) Objects() []client.Object {
	stored, v := w.stored.DeepCopy(), w.now()
	metav1.SetMetaDataAnnotation(&stored.ObjectMeta, corev1.LastAppliedConfigAnnotation, string(encode(w.manifest.object())))
	stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: clusterName}
	controlPlane := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clusterName}}
	controlPlane.Spec.Version, controlPlane.Status.Version = w.wantedVersion, w.controlPlaneVersion //nolint:staticcheck // Cluster API v1.12 has only this field
	objects := []client.Object{stored, clusterClasses()[ours].DeepCopy(), controlPlane, Template("t", w.image)}
	for name, image := range w.images {
		objects = append(objects, Template(name, image))
	}
	return slices.Concat(objects, copies(v.deployments), copies(v.sets), copies(v.machines))
}

func copies[T client.Object](list []T) (objects []client.Object) {
	for _, o := range list {
		copied := o.DeepCopyObject().(client.Object)
		copied.SetNamespace(namespace)
		copied.SetLabels(labels.Merge(o.GetLabels(), labels.Set{clusterv1.ClusterNameLabel: clusterName}))
		objects = append(objects, copied)
	}
	return objects
}

// Template returns a machine template with an image.
func Template(name, image string) *unstructured.Unstructured {
	template := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"image": image}}}}}
	template.SetAPIVersion(templateRef(name).APIGroup + "/" + clusterv1.GroupVersion.Version)
	template.SetKind(templateKind)
	template.SetNamespace(namespace)
	template.SetName(name)
	return template
}

// ManifestAfter returns the user's file as it would be after some edits.
func (w *World) ManifestAfter(edits string) []byte {
	text, err := json.Marshal(w.edited(edits).object())
	utilruntime.Must(err)
	return text
}

// Names lists the Machines that are not being deleted.
func (w *World) Names() (names []string) {
	for _, d := range w.deployments {
		for _, m := range d.filter((*machine).alive) {
			names = append(names, m.object.Name)
		}
	}
	return names
}
