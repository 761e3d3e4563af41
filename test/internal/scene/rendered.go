package scene

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// Rendered is what the real managers have made of a Cluster's templates.
type Rendered struct {
	*live.State
	Infrastructure *unstructured.Unstructured
	// Machine and Bootstrap hold templates by group.
	Machine, Bootstrap map[string]*unstructured.Unstructured
}

// Rendered waits for the topology controller, but for no Machine. It also asserts that the provider's
// CRD would take a machine made from each template, with no field unknown to it.
func (s *Scene) Rendered() Rendered {
	s.t.Helper()
	state := s.Await("the Cluster to be rendered", (*live.State).Rendered)
	get := func(ref clusterv1.ContractVersionedObjectReference) *unstructured.Unstructured {
		o, err := external.GetObjectFromContractVersionedRef(s.t.Context(), s.Client, ref, s.Namespace)
		require.NoError(s.t, err)
		return o
	}
	r := Rendered{
		State:          state,
		Infrastructure: get(state.Cluster.Spec.InfrastructureRef),
		Machine:        map[string]*unstructured.Unstructured{live.ControlPlane: get(state.ControlPlane.Spec.MachineTemplate.Spec.InfrastructureRef)},
		Bootstrap:      map[string]*unstructured.Unstructured{},
	}
	for name, md := range state.Deployments {
		r.Machine[name], r.Bootstrap[name] = get(md.Spec.Template.Spec.InfrastructureRef), get(md.Spec.Template.Spec.Bootstrap.ConfigRef)
	}
	for _, template := range r.Machine {
		machine, err := external.GenerateTemplate(&external.GenerateTemplateInput{
			Template: template, TemplateRef: &corev1.ObjectReference{APIVersion: template.GetAPIVersion(), Kind: template.GetKind(), Name: template.GetName()},
			Namespace: s.Namespace, ClusterName: s.Name,
		})
		require.NoError(s.t, err)
		require.NoError(s.t, s.Client.Create(s.t.Context(), machine, client.DryRunAll, client.FieldValidation("Strict")))
	}
	return r
}

// AssertField asserts the YAML at a dotted path under an object's spec, or its template's. null is absent.
func (s *Scene) AssertField(o *unstructured.Unstructured, path, want string) {
	s.t.Helper()
	prefix := "spec."
	if strings.HasSuffix(o.GetKind(), "Template") {
		prefix = "spec.template.spec."
	}
	value, _, err := unstructured.NestedFieldNoCopy(o.Object, strings.Split(prefix+path, ".")...)
	require.NoError(s.t, err)
	got, err := json.Marshal(value)
	require.NoError(s.t, err)
	wantJSON, err := yaml.YAMLToJSON([]byte(want))
	require.NoError(s.t, err)
	assert.JSONEq(s.t, string(wantJSON), string(got), "%s of %s %s", path, o.GetKind(), o.GetName())
}
