package kube

import (
	"context"
	"encoding/json"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SwapAnnotations writes some annotations as they are in edited. The API server calls that invalid if someone has changed one since
// stored was read. A lock on the resource version would also fail on each change of the status, and in an incident those never stop.
// It returns the Cluster as the API server then has it.
func SwapAnnotations(ctx context.Context, c client.Writer, stored, edited *clusterv1.Cluster, keys []string, options ...client.PatchOption) (*clusterv1.Cluster, error) {
	const all = "/metadata/annotations"
	absent := json.RawMessage("null")
	var ops []jsonpatch.Operation
	if len(stored.Annotations) == 0 {
		ops, keys = []jsonpatch.Operation{jsonpatch.NewOperation("test", all, absent), jsonpatch.NewOperation("add", all, pick(edited.Annotations, keys))}, nil
	}
	for _, key := range keys {
		path := all + "/" + strings.ReplaceAll(key, "/", "~1")
		old, had := stored.Annotations[key]
		test := jsonpatch.NewOperation("test", path, absent)
		if had {
			test.Value = old
		}
		ops = append(ops, test)
		if value, has := edited.Annotations[key]; has {
			ops = append(ops, jsonpatch.NewOperation("add", path, value))
		} else if had {
			ops = append(ops, jsonpatch.NewOperation("remove", path, nil))
		}
	}
	patch, err := json.Marshal(ops)
	if err != nil {
		return nil, err
	}
	written := stored.DeepCopy()
	return written, c.Patch(ctx, written, client.RawPatch(types.JSONPatchType, patch), options...)
}
