package admissiontest

import (
	"cmp"
	"fmt"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/internal/hooktest"
)

// Cluster is a Cluster's manifest. Its texts are the insides of YAML flow collections.
type Cluster struct {
	// Name is "c", Class "base" and ControlPlane 3 unless they are set.
	Name, Class, ClassNamespace string
	ControlPlane                int
	Annotations                 string
	// Placement is the value of that variable; Variables are the others; Overrides are the control plane's.
	Placement, Variables, Overrides string
	Workers                         string
}

// Object decodes the manifest.
func (c Cluster) Object() *clusterv1.Cluster {
	if c.Placement != "" {
		c.Variables = "{name: placement, value: {" + c.Placement + "}}, " + c.Variables
	}
	return decode[clusterv1.Cluster](fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: default, name: %s, annotations: {%s}},
		spec: {topology: {version: v1.34.0, classRef: {name: %s, namespace: %q}, controlPlane: {replicas: %d, variables: {overrides: [%s]}},
		variables: [%s], workers: {machineDeployments: [%s]}}}}`,
		cmp.Or(c.Name, "c"), c.Annotations, cmp.Or(c.Class, "base"), c.ClassNamespace, cmp.Or(c.ControlPlane, 3), c.Overrides, c.Variables, c.Workers))
}

// Class returns the ClusterClass "base" for a provider, as the prefix of its kinds, with these control-plane classes.
func Class(provider, controlPlaneClasses string) *clusterv1.ClusterClass {
	class := decode[clusterv1.ClusterClass](strings.ReplaceAll(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {namespace: default, name: base}, spec: {
		infrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeClusterTemplate, name: t}},
		controlPlane: {
			templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: t},
			machineInfrastructure: &machine {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AcmeMachineTemplate, name: t}}},
		workers: {machineDeployments: [
			{class: worker, infrastructure: *machine, bootstrap: &bootstrap {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, name: t}}},
			{class: placed, failureDomain: b, infrastructure: *machine, bootstrap: *bootstrap}]},
		patches: [{name: faultline, external: {discoverVariablesExtension: discover-variables.faultline,
			generatePatchesExtension: generate-patches.faultline, validateTopologyExtension: validate-topology.faultline}}]}}`, "Acme", provider))
	if controlPlaneClasses != "" {
		class.Spec.Patches[0].External.Settings = hooktest.Classes(controlPlaneClasses)
	}
	return class
}

// Define gives a ClusterClass the status of a variable with a YAML schema.
func Define(class *clusterv1.ClusterClass, name, schema string) {
	class.Status.Variables = append(class.Status.Variables,
		*decode[clusterv1.ClusterClassStatusVariable](`{name: ` + name + `, definitions: [{from: inline, schema: {openAPIV3Schema: ` + schema + `}}]}`))
}

func decode[T any](text string) *T {
	object := new(T)
	utilruntime.Must(yaml.UnmarshalStrict([]byte(strings.NewReplacer("\n", " ", "\t", " ").Replace(text)), object))
	return object
}
