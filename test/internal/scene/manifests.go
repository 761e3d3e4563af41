package scene

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	"github.com/capi-faultline/faultline/test/local"
)

// Cluster is a Cluster's manifest. Its texts are the insides of YAML flow collections.
type Cluster struct {
	// Name is "c", Class "dev" and ControlPlane 1 unless they are set.
	Name, Class, ClassNamespace string
	ControlPlane                int
	Annotations, Labels         string
	// Placement is the value of that variable; Variables are the others.
	Placement, Variables string
	// Overrides are the control plane's.
	Overrides string
	Workers   string
}

func (c Cluster) String() string {
	var out strings.Builder
	line := func(format, value string) {
		if value != "" {
			fmt.Fprintf(&out, format+"\n", value)
		}
	}
	variables := c.Variables
	if c.Placement != "" {
		variables = "{name: placement, value: {" + c.Placement + "}}, " + variables
	}
	line("apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: %s", cmp.Or(c.Name, "c"))
	line("  annotations: {%s}", c.Annotations)
	line("  labels: {%s}", c.Labels)
	line("spec:\n  topology:\n    version: v1.34.0\n    classRef:\n      name: %s", cmp.Or(c.Class, "dev"))
	line("      namespace: %s", c.ClassNamespace)
	line("    controlPlane:\n      replicas: %s", fmt.Sprint(cmp.Or(c.ControlPlane, 1)))
	line("      variables: {overrides: [%s]}", c.Overrides)
	line("    variables: [%s]", strings.ReplaceAll(variables, "\n", " "))
	line("    workers: {machineDeployments: [%s]}", strings.ReplaceAll(c.Workers, "\n", " "))
	return out.String()
}

// Example returns the text of a file under examples/.
func (s *Scene) Example(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(local.Root(), "examples", path))
	require.NoError(s.t, err)
	return string(data)
}

// Edit changes the objects of one kind in a manifest.
func (s *Scene) Edit(manifest, kind string, edit func(*unstructured.Unstructured)) string {
	s.t.Helper()
	objects, err := utilyaml.ToUnstructured([]byte(manifest))
	require.NoError(s.t, err)
	for i := range objects {
		if kind == "" || objects[i].GetKind() == kind {
			edit(&objects[i])
		}
	}
	data, err := utilyaml.FromUnstructured(objects)
	require.NoError(s.t, err)
	return string(data) + "\n"
}

// EditPatches changes the list of patches of a manifest's ClusterClass.
func (s *Scene) EditPatches(manifest string, edit func([]any) []any) string {
	s.t.Helper()
	return s.Edit(manifest, "ClusterClass", func(class *unstructured.Unstructured) {
		patches, _, _ := unstructured.NestedSlice(class.Object, "spec", "patches")
		unstructured.RemoveNestedField(class.Object, "spec", "patches")
		if patches = edit(patches); len(patches) > 0 {
			require.NoError(s.t, unstructured.SetNestedSlice(class.Object, patches, "spec", "patches"))
		}
	})
}

// Settings are the settings of faultline's patch.
type Settings map[string]string

// WithFaultline adds faultline's patch to a manifest's ClusterClass.
func (s *Scene) WithFaultline(manifest string, settings Settings) string {
	s.t.Helper()
	generate, validate := "generatePatchesExtension", "validateTopologyExtension"
	s.Edit(manifest, "ClusterClass", func(class *unstructured.Unstructured) {
		if class.GroupVersionKind().Version == "v1beta1" {
			generate, validate = "generateExtension", "validateExtension"
		}
	})
	external := map[string]any{
		"discoverVariablesExtension": "discover-variables.faultline",
		generate:                     "generate-patches.faultline",
		validate:                     "validate-topology.faultline",
	}
	for key, value := range settings {
		require.NoError(s.t, unstructured.SetNestedField(external, value, "settings", key))
	}
	return s.EditPatches(manifest, func(patches []any) []any {
		return append(patches, map[string]any{"name": "faultline", "external": external})
	})
}

// PlainDevClass is the Dev example's ClusterClass without faultline.
func (s *Scene) PlainDevClass() string {
	s.t.Helper()
	return s.EditPatches(s.Example("dev/clusterclass.yaml"), func([]any) []any { return nil })
}

// DevClass is the Dev example's ClusterClass with these settings.
func (s *Scene) DevClass(settings Settings) string {
	s.t.Helper()
	return s.WithFaultline(s.PlainDevClass(), settings)
}

// NeverStarts makes the new machines of a domain take a day to come, in a Cluster of BreakableDevClass.
const NeverStarts = "machineSpec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 24h}}}}}"

// BreakableDevClass is DevClass with a domain's machineSpec allowed.
func (s *Scene) BreakableDevClass() string {
	s.t.Helper()
	return s.DevClass(Settings{"domainMachineFields": "backend"})
}
