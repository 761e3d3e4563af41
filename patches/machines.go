package patches

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// machine is what is known of a kind of machine template.
type machine struct {
	// placedBy is set if its machines ignore their domain. Any of these dotted fields of its spec places them instead.
	placedBy []string
	// pins are the dotted fields of its spec that tie a machine or its disk to one place, whatever its domain says.
	pins []string
	// pinsUnless says what can override them all the same.
	pinsUnless string
	// zoneLabels are the labels that its Nodes get with the domain's name as their value, from the cloud and from its volume driver.
	zoneLabels []string
	// zonal are the dotted fields of its spec whose value usually holds in one domain only, for the control plane as for the workers.
	zonal []string
	// publishesCapacity says that it publishes status.capacity, from which the autoscaler can grow an empty group.
	publishesCapacity bool
}

// machineOf searches every provider for a kind of machine template. The cluster's kind does not tell the provider, since a managed cluster has a kind of its own.
func machineOf(kind schema.GroupKind) (machine, bool) {
	for cluster, p := range providers {
		if m, found := p.machines[kind.Kind]; found && cluster.Group == kind.Group {
			return m, true
		}
	}
	return machine{}, false
}

// IgnoresDomains reports whether the control plane's kind of machine ignores a Machine's failureDomain.
func IgnoresDomains(l *placement.Layout) bool {
	m, _ := machineOf(l.ControlPlaneMachine)
	return m.placedBy != nil
}

// isPlacedByMachineSpec reports whether a domain's machineSpec applies to a worker and sets one of the fields in placedBy.
func (m machine) isPlacedByMachineSpec(w placement.Worker, domain *api.FailureDomain) bool {
	if domain == nil || !placement.TakesMachineSpec(w.Annotations) {
		return false
	}
	return len(fieldsSet(domain.MachineSpec, m.placedBy)) > 0
}

// fieldsSet returns those of the dotted paths that a domain's settings have.
func fieldsSet(settings map[string]json.RawMessage, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		top, _, _ := strings.Cut(path, ".")
		_, set, _ := unstructured.NestedFieldNoCopy(object{top: decode(settings[top])}, strings.Split(path, ".")...)
		return !set || settings[top] == nil
	})
}

// Unplaced returns a warning for each group of workers that may not be in their domains.
func Unplaced(l *placement.Layout) (warnings []string) {
	if !l.Active() {
		return nil
	}
	type group struct {
		title string
		kind  schema.GroupKind
	}
	domains, kinds := map[group]sets.Set[string]{}, map[schema.GroupKind]machine{}
	for _, w := range l.Workers {
		if w.Domain == "" || w.Machine.Empty() || w.Leaving() {
			continue
		}
		if _, seen := kinds[w.Machine]; !seen {
			m, known := machineOf(w.Machine)
			kinds[w.Machine] = m
			if !known {
				warnings = append(warnings, fmt.Sprintf("faultline does not know %s, so it cannot tell whether those machines go to their failure domains; "+
					"check that the provider reads a Machine's failureDomain, or place them with each domain's machineSpec", w.Machine.Kind))
			}
		}
		if m := kinds[w.Machine]; m.placedBy != nil && !m.isPlacedByMachineSpec(w, l.Domain(w.Domain)) {
			g := group{"the MachineDeployment " + w.Name, w.Machine}
			if w.Pool() != "" {
				g.title = "the pool " + w.Pool()
			}
			domains[g] = domains[g].Union(sets.New(w.Domain))
		}
	}
	for g := range maps.Keys(domains) {
		warnings = append(warnings, fmt.Sprintf("%s uses %s, which ignores failure domains, so its machines for %s may be anywhere; "+
			"set %s in each such domain's machineSpec, which must reach it", g.title, g.kind.Kind, words.List(sets.List(domains[g])), strings.Join(kinds[g.kind].placedBy, " or ")))
	}
	slices.Sort(warnings)
	return warnings
}

func warnControlPlaneIgnoresDomains(l *placement.Layout) []string {
	m, _ := machineOf(l.ControlPlaneMachine)
	if m.placedBy == nil || len(l.ControlPlane) < 2 || len(l.WithMemberSettings()) > 0 {
		return nil
	}
	return []string{fmt.Sprintf("the control plane uses %s, which ignores failure domains, so its machines may all be in one; set %s in each domain's controlPlaneMachineSpec",
		l.ControlPlaneMachine.Kind, m.placedBy[0])}
}

// ZoneLabels returns the labels by which a kind of machine template's Nodes are known to show a domain.
func ZoneLabels(kind schema.GroupKind, domain string) map[string]string {
	m, _ := machineOf(kind)
	labels := map[string]string{}
	for _, key := range m.zoneLabels {
		labels[key] = domain
	}
	return labels
}

// PublishesCapacity reports whether a kind of machine template is known to tell the autoscaler a node's size.
func PublishesCapacity(kind schema.GroupKind) bool {
	m, _ := machineOf(kind)
	return m.publishesCapacity
}
