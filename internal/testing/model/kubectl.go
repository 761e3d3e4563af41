package model

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/pkg/api"
)

// A way is how a manifest is written.
type way string

const (
	clientSide way = "apply"
	serverSide way = "ssa"
	replace    way = "replace"
	// patch edits the stored object, as kubectl edit and faultline evacuate do.
	patch way = "patch"
)

// merge returns the object that reaches admission when next is written over stored, which came from last.
func (how way) merge(stored *clusterv1.Cluster, last, next Manifest) *clusterv1.Cluster {
	sent := next.object()
	if stored == nil {
		return sent
	}
	sent.Generation, sent.Status = stored.Generation, stored.Status
	if how == replace {
		return sent
	}
	sent.Annotations = labels.Merge(stored.Annotations, nil)
	for key, value := range next.annotations() {
		switch was := last.annotations()[key]; {
		case value != "" && (how != patch || value != was):
			sent.Annotations[key] = value
		case value == "" && was != "":
			delete(sent.Annotations, key)
		}
	}
	if how == clientSide && len(last.handWritten)+len(next.handWritten) > 0 {
		return sent // a list is replaced whole
	}

	list, before := &sent.Spec.Topology.Workers.MachineDeployments, entries.ByName(last.handWritten)
	for _, e := range entries.Of(stored) {
		i := slices.IndexFunc(*list, named(e.Name))
		was, written := before[e.Name]
		switch {
		case i < 0 && !written:
			*list = append(*list, *e.DeepCopy())
		case i >= 0 && (how == serverSide || written):
			merged := overlay(e, was, (*list)[i])
			if how == patch && (*list)[i].FailureDomain != "" {
				entries.Unannotate(&merged, api.DomainFromAnnotation) // nothing else tells that the field is the user's now
			}
			(*list)[i] = merged
		}
	}
	if how == serverSide || len(stored.ManagedFields) > 0 {
		sent.ManagedFields = claims(next.handWritten)
	}
	return sent
}

// overlay removes from a stored entry what the last manifest held, and sets what the next one holds.
func overlay(stored, last, next entries.Entry) entries.Entry {
	e := *stored.DeepCopy()
	e.Class, e.Variables = next.Class, next.Variables
	if last.Replicas != nil || next.Replicas != nil {
		e.Replicas = next.Replicas
	}
	if last.FailureDomain != "" || next.FailureDomain != "" {
		e.FailureDomain = next.FailureDomain
	}
	entries.Unannotate(&e, slices.Collect(maps.Keys(last.Metadata.Annotations))...)
	for key, value := range next.Metadata.Annotations {
		entries.Annotate(&e, key, value)
	}
	return e
}

// claims returns the managed fields of a manifest's entries.
func claims(list []entries.Entry) []metav1.ManagedFieldsEntry {
	set := &fieldpath.Set{}
	for _, e := range list {
		hold := func(held bool, path ...any) {
			if held {
				set.Insert(fieldpath.MakePathOrDie(append([]any{"spec", "topology", "workers", "machineDeployments", fieldpath.KeyByFields("name", e.Name)}, path...)...))
			}
		}
		hold(true)
		hold(true, "name")
		hold(true, "class")
		hold(e.Replicas != nil, "replicas")
		hold(e.FailureDomain != "", "failureDomain")
		hold(len(e.Variables.Overrides) > 0, "variables", "overrides")
		for key := range e.Metadata.Annotations {
			hold(true, "metadata", "annotations", key)
		}
	}
	fields, err := set.ToJSON()
	utilruntime.Must(err)
	return []metav1.ManagedFieldsEntry{{Manager: "kubectl", Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(string(fields))}}
}
