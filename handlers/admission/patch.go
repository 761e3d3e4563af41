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
	if !equality.Semantic.DeepEqual(before.ControlPlane, after.ControlPlane) {
		op, err := controlPlanePatch(raw, before.ControlPlane, after.ControlPlane)
		if err != nil {
			return nil, err
		}
		ops = append(ops, op)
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

// sentTopology holds the parts of a Cluster's topology that are edited in place.
type sentTopology struct {
	ControlPlane json.RawMessage `json:"controlPlane"`
	Workers      struct {
		MachineDeployments []json.RawMessage `json:"machineDeployments"`
	} `json:"workers"`
}

func topologyIn(raw []byte) (sentTopology, error) {
	var sent struct {
		Spec struct {
			Topology sentTopology `json:"topology"`
		} `json:"spec"`
	}
	err := json.Unmarshal(raw, &sent)
	return sent.Spec.Topology, err
}

func controlPlanePatch(raw []byte, before, after clusterv1.ControlPlaneTopology) (jsonpatch.Operation, error) {
	const path = "/spec/topology/controlPlane"
	sent, err := topologyIn(raw)
	if err != nil || sent.ControlPlane == nil {
		return jsonpatch.NewOperation("add", path, after), err
	}
	edited, err := editInPlace(sent.ControlPlane, before, after)
	if string(edited) == "{}" {
		return jsonpatch.NewOperation("remove", path, nil), err // Cluster API refuses an empty one
	}
	return jsonpatch.NewOperation("add", path, json.RawMessage(edited)), err
}

// editEntries encodes after. An entry that was there before keeps whatever else raw has in it.
func editEntries(raw []byte, before, after []entry) ([]json.RawMessage, error) {
	sent, err := topologyIn(raw)
	if err != nil {
		return nil, err
	}
	rawEntries := sent.Workers.MachineDeployments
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
			list[i], err = editInPlace(rawEntries[j], before[j], e)
		}
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func editInPlace[T entry | clusterv1.ControlPlaneTopology](raw []byte, before, after T) ([]byte, error) {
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
