package hooktest

import (
	"cmp"
	"fmt"
)

// Template is a template of a ClusterClass.
type Template struct {
	APIVersion, Kind string
	// Metadata and Spec are the YAML under spec.template.
	Metadata, Spec string
}

// Infrastructure returns an infrastructure provider's template.
func Infrastructure(kind, version, spec string) Template {
	return Template{APIVersion: "infrastructure.cluster.x-k8s.io/" + version, Kind: kind, Spec: spec}
}

// AcmeMachine returns a machine template of a provider that faultline does not know.
func AcmeMachine(spec string) Template { return Infrastructure("AcmeMachineTemplate", "v1beta2", spec) }

// NutanixCluster returns a NutanixClusterTemplate.
func NutanixCluster(spec string) Template {
	return Infrastructure("NutanixClusterTemplate", "v1beta1", spec)
}

// NutanixMachine returns a NutanixMachineTemplate.
func NutanixMachine(spec string) Template {
	return Infrastructure("NutanixMachineTemplate", "v1beta1", spec)
}

// KubeadmControlPlane returns a KubeadmControlPlaneTemplate.
func KubeadmControlPlane(spec string) Template {
	return Template{APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "KubeadmControlPlaneTemplate", Spec: spec}
}

// KubeadmConfig returns a KubeadmConfigTemplate.
func KubeadmConfig(version, spec string) Template {
	return Template{APIVersion: "bootstrap.cluster.x-k8s.io/" + version, Kind: "KubeadmConfigTemplate", Spec: spec}
}

// JSON returns the whole object, with the metadata that an API server gives it.
func (t Template) JSON() []byte {
	metadata := ""
	if t.Metadata != "" {
		metadata = `"metadata":` + string(JSON(t.Metadata)) + ","
	}
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"creationTimestamp":"2026-01-01T00:00:00Z","generation":1,`+
		`"name":"base","namespace":%q,"resourceVersion":"4711","uid":"7c1e2d54-90ab-4c3d-8e21-6b5a4f3e2d10"},"spec":{"template":{%s"spec":%s}}}`,
		t.APIVersion, t.Kind, namespace, metadata, JSON(cmp.Or(t.Spec, "{}")))
}
