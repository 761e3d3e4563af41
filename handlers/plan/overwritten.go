package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/words"
)

// An overwrite is a value of a group's machine template that a domain's machineSpec replaces.
type overwrite struct {
	group, field, was string
	pooled            bool
}

// overwrites holds the new values of each overwrite, each with its domain.
type overwrites map[overwrite][]string

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// find reads them from the hook's own answer. Only its request shows a template after the ClusterClass's earlier patches.
func (o overwrites) find(t *cluster.State, req *runtimehooksv1.GeneratePatchesRequest, resp *runtimehooksv1.GeneratePatchesResponse) {
	patches, declared := map[types.UID][]byte{}, entries.ByName(t.Entries())
	for _, item := range resp.Items {
		patches[item.UID] = item.Patch
	}
	for _, item := range req.Items {
		holder := item.HolderReference
		isWorkerMachine := holder.Kind == "MachineDeployment" && holder.FieldPath == "spec.template.spec.infrastructureRef"
		if !isWorkerMachine || patches[item.UID] == nil {
			continue
		}
		var (
			template map[string]any
			ops      []jsonpatch.Operation
		)
		_, _ = utiljson.Unmarshal(item.Object.Raw, &template), json.Unmarshal(patches[item.UID], &ops) // the hook has read the one and written the other
		e := declared[entryOf(item)]
		for _, op := range ops {
			o.add(t, e, template, op)
		}
	}
}

func (o overwrites) add(t *cluster.State, e entries.Entry, template map[string]any, op jsonpatch.Operation) {
	pointer, inSpec := strings.CutPrefix(op.Path, "/spec/template/spec/")
	path, domain := strings.Split(pointer, "/"), t.Layout.Domain(e.FailureDomain)
	for i := range path {
		path[i] = pointerUnescaper.Replace(path[i])
	}
	was, had, _ := unstructured.NestedFieldNoCopy(template, append([]string{"spec", "template", "spec"}, path...)...)
	if !inSpec || !had || domain == nil || domain.MachineSpec[path[0]] == nil {
		return
	}
	key := overwrite{group: "the MachineDeployment " + e.Name, field: strings.Join(path, "."), was: asJSON(was)}
	key.pooled = entries.Pool(e) != ""
	if key.pooled {
		key.group = "the pool " + entries.Pool(e)
	}
	becomes := asJSON(op.Value)
	if op.Operation == "remove" {
		becomes = "nothing"
	}
	o[key] = append(o[key], becomes+" in "+domain.Name)
}

func entryOf(item runtimehooksv1.GeneratePatchesRequestItem) string {
	var builtin runtimehooksv1.Builtins
	for _, v := range item.Variables {
		if v.Name == runtimehooksv1.BuiltinsName && json.Unmarshal(v.Value.Raw, &builtin) == nil && builtin.MachineDeployment != nil {
			return builtin.MachineDeployment.TopologyName
		}
	}
	return ""
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it has come from JSON
	return string(text)
}

func (o overwrites) lines() (lines []string) {
	for key, values := range o {
		slices.Sort(values)
		line := fmt.Sprintf("the domains' machineSpec overwrites %s of %s: %s becomes %s", key.field, key.group, key.was, words.List(values))
		if key.pooled {
			line += "; to keep it, give the pool domainMachineSpec: false"
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}
