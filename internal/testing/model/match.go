package model

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
)

// Matcher reports whether the API server sends a write of a Cluster to the webhooks. stored is nil for a new one.
type Matcher func(sent, stored *clusterv1.Cluster, manager string) bool

// NewMatcher evaluates the match conditions of the mutating webhook in these manifests.
func NewMatcher(manifests []byte) Matcher {
	objects, err := utilyaml.ToUnstructured(manifests)
	utilruntime.Must(err)
	i := slices.IndexFunc(objects, func(o unstructured.Unstructured) bool { return o.GetKind() == "MutatingWebhookConfiguration" })
	var configuration admissionregistrationv1.MutatingWebhookConfiguration
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, &configuration))

	env, err := cel.NewEnv(cel.OptionalTypes(), cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType), cel.Variable("request", cel.DynType))
	utilruntime.Must(err)
	var programs []cel.Program
	for _, condition := range configuration.Webhooks[0].MatchConditions {
		ast, issues := env.Compile(condition.Expression)
		utilruntime.Must(issues.Err())
		program, err := env.Program(ast)
		utilruntime.Must(err)
		programs = append(programs, program)
	}
	return func(sent, stored *clusterv1.Cluster, manager string) bool {
		input := map[string]any{"object": asJSON(sent), "oldObject": asJSON(stored), "request": map[string]any{"options": map[string]any{"fieldManager": manager}}}
		return !slices.ContainsFunc(programs, func(p cel.Program) bool {
			result, _, err := p.Eval(input)
			utilruntime.Must(err)
			return result != types.True
		})
	}
}

func asJSON(cluster *clusterv1.Cluster) any {
	if cluster == nil {
		return nil
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cluster)
	utilruntime.Must(err)
	return object
}
