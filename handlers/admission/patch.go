package admission

import (
	"encoding/json"
	"errors"
	"slices"

	mergepatch "github.com/evanphx/json-patch/v5"
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
)

type entry = entries.Entry

// topologyPatch turns the Cluster in raw, whose topology is before, into one whose topology is after.
// A diff of whole objects would round large integers and drop the fields of a newer Cluster API.
func topologyPatch(raw []byte, before, after clusterv1.Topology) ([]jsonpatch.Operation, error) {
	var ops []jsonpatch.Operation
	if before.ClassRef.Name != after.ClassRef.Name {
		ops = append(ops, jsonpatch.NewOperation("add", "/spec/topology/classRef/name", after.ClassRef.Name))
	}
	if !equality.Semantic.DeepEqual(before.Variables, after.Variables) {
		ops = append(ops, jsonpatch.NewOperation("add", "/spec/topology/variables", after.Variables))
	}
	if slices.EqualFunc(before.Workers.MachineDeployments, after.Workers.MachineDeployments, entries.Same) {
		return ops, nil
	}

	const workers, deployments = "/spec/topology/workers", "/spec/topology/workers/machineDeployments"
	switch {
	case len(after.Workers.MachineDeployments) == 0 && len(after.Workers.MachinePools) == 0:
		return append(ops, jsonpatch.NewOperation("remove", workers, nil)), nil
	case len(after.Workers.MachineDeployments) == 0:
		return append(ops, jsonpatch.NewOperation("remove", deployments, nil)), nil
	case len(before.Workers.MachineDeployments) == 0 && len(before.Workers.MachinePools) == 0:
		return append(ops, jsonpatch.NewOperation("add", workers, after.Workers)), nil
	}
	list, err := editEntries(raw, before.Workers.MachineDeployments, after.Workers.MachineDeployments)
	return append(ops, jsonpatch.NewOperation("add", deployments, list)), err
}

// editEntries encodes after. An entry that was there before keeps whatever else raw has in it.
func editEntries(raw []byte, before, after []entry) ([]json.RawMessage, error) {
	var sent struct {
		Spec struct {
			Topology struct {
				Workers struct {
					MachineDeployments []json.RawMessage `json:"machineDeployments"`
				} `json:"workers"`
			} `json:"topology"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(raw, &sent); err != nil {
		return nil, err
	}
	rawEntries := sent.Spec.Topology.Workers.MachineDeployments
	if len(rawEntries) != len(before) {
		return nil, errors.New("the object has two keys for its machineDeployments")
	}
	index := make(map[string]int, len(before))
	for i, e := range before {
		index[e.Name] = i
	}
	list := make([]json.RawMessage, len(after))
	for i, e := range after {
		var err error
		switch j, known := index[e.Name]; {
		case !known:
			list[i], err = json.Marshal(e)
		case entries.Same(before[j], e):
			list[i] = rawEntries[j]
		default:
			list[i], err = editEntry(rawEntries[j], before[j], e)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func editEntry(raw []byte, before, after entry) ([]byte, error) {
	from, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	edit, err := mergepatch.CreateMergePatch(from, to)
	if err != nil {
		return nil, err
	}
	return mergepatch.MergePatch(raw, edit)
}
