package plan

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// infrastructureCluster is the kind of its change.
const infrastructureCluster = "InfrastructureCluster"

// hookCall is what faultline's hook was given of the infrastructure cluster, and what it patched there.
type hookCall struct {
	// unpatchedSpec is its spec before faultline's patch, as template JSON.
	unpatchedSpec map[string]any
	// written are the fields that the patch writes.
	written []string
}

func infrastructureCall(req *runtimehooksv1.GeneratePatchesRequest, resp *runtimehooksv1.GeneratePatchesResponse) (e hookCall) {
	i := slices.IndexFunc(req.Items, func(item runtimehooksv1.GeneratePatchesRequestItem) bool {
		return item.HolderReference.Kind == clusterv1.ClusterKind && item.HolderReference.FieldPath == "spec.infrastructureRef"
	})
	if i < 0 {
		return e
	}
	var template map[string]any
	_ = utiljson.Unmarshal(req.Items[i].Object.Raw, &template) // the hook has read it
	e.unpatchedSpec, _, _ = unstructured.NestedMap(template, "spec", "template", "spec")
	for _, item := range resp.Items {
		var ops []jsonpatch.Operation
		if item.UID != req.Items[i].UID || json.Unmarshal(item.Patch, &ops) != nil {
			continue
		}
		for _, op := range ops {
			e.written = append(e.written, strings.ReplaceAll(strings.TrimPrefix(op.Path, "/spec/template/"), "/", "."))
		}
	}
	return e
}

// compareInfrastructure adds the infrastructure cluster's change. faultline knows what its own patch does to machines, but
// only the provider knows what any other change does.
func (c *clusterPlan) compareInfrastructure(old *outcome) {
	was, is := old.rendered, c.outcome.rendered
	specOf := func(r rendered) map[string]any {
		spec, _, _ := unstructured.NestedMap(r.infrastructure.Object, "spec")
		return spec
	}
	fields := differences(nil, "spec.", specOf(was), specOf(is))
	if len(fields) == 0 {
		return
	}
	kind, written := is.infrastructure.GetKind(), slices.Concat(was.hookCall.written, is.hookCall.written)
	c.Changes = append(c.Changes, change{Kind: infrastructureCluster, Name: kind, Action: changed, Causes: fields})
	differsOutsidePatch := slices.ContainsFunc(fields, func(path string) bool { return !isAmong(path, written) })
	differsBeforePatch := was.hookCall.unpatchedSpec != nil && is.hookCall.unpatchedSpec != nil && !reflect.DeepEqual(was.hookCall.unpatchedSpec, is.hookCall.unpatchedSpec)
	if differsOutsidePatch || differsBeforePatch {
		c.markIncomplete("the %s changes, and only its provider knows what that does to machines", kind)
	}
}
