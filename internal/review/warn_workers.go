package review

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// warnOfWorkers says where the workers will not be what the Cluster seems to ask for.
func (c *change) warnOfWorkers(ctx context.Context) {
	c.out.Warnings = slices.Concat(c.out.Warnings,
		patches.Unplaced(c.next.Layout), warnOfMachineSpecs(ctx, c.reader, c.next), warnOfEmptyGroups(c.next), warnOfMachinePools(c.next))
}

// warnOfMachineSpecs finds a domain's machineSpec that reaches no worker, or one whose template has no such field.
func warnOfMachineSpecs(ctx context.Context, r kube.Reader, s *cluster.State) (warnings []string) {
	reached := map[string]sets.Set[schema.GroupVersionKind]{}
	for _, e := range s.Entries() {
		if d := s.Layout.Domain(e.FailureDomain); d != nil && len(d.MachineSpec) > 0 && placement.TakesMachineSpec(e.Metadata.Annotations) {
			reached[d.Name] = reached[d.Name].Union(sets.New(s.WorkerClass(e.Class).Infrastructure.TemplateRef.GroupVersionKind()))
		}
	}
	for _, d := range s.Layout.FailureDomains {
		kinds := slices.SortedFunc(maps.Keys(reached[d.Name]), func(a, b schema.GroupVersionKind) int { return strings.Compare(a.String(), b.String()) })
		if len(d.MachineSpec) > 0 && len(kinds) == 0 && !s.Layout.IsEvacuated(d.Name) {
			warnings = append(warnings, "the machineSpec of "+d.Name+" reaches no worker; remove it, give the domain workers that take it, or make it a controlPlaneMachineSpec")
		}
		var unchecked []string
		for _, kind := range kinds {
			known := r.Schema(ctx, kind)
			if !known.Known() {
				unchecked = append(unchecked, kind.Kind)
			}
			if lacked := lackedFields(known, d.MachineSpec); len(lacked) > 0 {
				warnings = append(warnings, fmt.Sprintf("the machineSpec of %s reaches %s, which has no field %s, so Cluster API will not reconcile the Cluster; "+
					"remove that, or set domainMachineSpec: false on those pools", d.Name, kind.Kind, words.List(lacked)))
			}
		}
		unchecked = slices.Compact(unchecked)
		if len(unchecked) > 1 {
			warnings = append(warnings, fmt.Sprintf("the machineSpec of %s reaches the kinds %s, and without their CRDs faultline cannot tell whether each has %s; "+
				"set domainMachineSpec: false on the pools whose kind does not", d.Name, words.List(unchecked), words.List(slices.Sorted(maps.Keys(d.MachineSpec)))))
		}
	}
	return warnings
}

// lackedFields lists the dotted paths in a part of a machineSpec that a template's schema does not have.
func lackedFields(known kube.Schema, fields map[string]json.RawMessage, parents ...string) (lacked []string) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var children map[string]json.RawMessage
		if path := append(slices.Clip(parents), name); known.Lacks(append([]string{"spec", "template", "spec"}, path...)...) {
			lacked = append(lacked, strings.Join(path, "."))
		} else if known.Known() && json.Unmarshal(fields[name], &children) == nil {
			lacked = append(lacked, lackedFields(known, children, path...)...)
		}
	}
	return lacked
}

// The autoscaler needs both to grow a group that has no Node.
const cpuAnnotation, memoryAnnotation = "capacity.cluster-autoscaler.kubernetes.io/cpu", "capacity.cluster-autoscaler.kubernetes.io/memory"

// warnOfEmptyGroups finds the autoscaled pools that may never grow in a domain once they have no machine there.
func warnOfEmptyGroups(s *cluster.State) (warnings []string) {
	empty, unlabelled := map[string][]string{}, map[string][]string{}
	for _, e := range s.Entries() {
		if bounds := s.Size(e).Bounds; bounds.Min == 0 && bounds.Max > 0 {
			name := entries.Pool(e)
			empty[name] = append(empty[name], e.FailureDomain)
			if given := s.AnnotatedNodeLabels(e); !strings.Contains(given, "zone=") && len(s.ZoneLabels(e)) == 0 {
				unlabelled[name] = append(unlabelled[name], e.FailureDomain)
			}
		}
	}
	for _, p := range s.Layout.WorkerPools {
		class := s.WorkerClass(p.Class)
		kind := class.Infrastructure.TemplateRef.GroupVersionKind().GroupKind()
		if p.Autoscaling == nil || kind.Empty() || len(empty[p.Name]) == 0 {
			continue
		}
		given := labels.Merge(class.Metadata.Annotations, p.MachineDeployment.Metadata.Annotations)
		if hasCapacity := given[cpuAnnotation] != "" && given[memoryAnnotation] != ""; !hasCapacity && !patches.PublishesCapacity(kind) {
			warnings = append(warnings, fmt.Sprintf("the pool %s may have no machine in %s, and the autoscaler never grows it from there unless it knows a node's capacity, "+
				"which %s is not known to publish; raise autoscaling.min, or set %s and %s in the pool's machineDeployment.metadata.annotations",
				p.Name, words.List(empty[p.Name]), kind.Kind, cpuAnnotation, memoryAnnotation))
		}
		if len(unlabelled[p.Name]) > 0 {
			warnings = append(warnings, fmt.Sprintf("the pool %s may have no machine in %s, and the autoscaler then does not know that domain's zone, so it adds no Node "+
				"for a Pod whose volume is there; raise autoscaling.min, or put %s in each domain's nodeLabels, which replaces its workers",
				p.Name, words.List(unlabelled[p.Name]), corev1.LabelTopologyZone))
		}
	}
	return warnings
}
