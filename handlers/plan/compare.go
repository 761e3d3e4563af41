package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/status"
)

// change is what happens to the control plane or to one MachineDeployment.
type change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Action string `json:"action"`
	// From and To are its size, as a number or as the autoscaler's bounds.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Causes are the fields for which its machines are replaced.
	Causes []string `json:"causes,omitempty"`
	// Disruptive says that machines go.
	Disruptive bool `json:"disruptive"`
	// DependsOnLive says how the answer depends on the Machines that exist.
	DependsOnLive string `json:"dependsOnLive,omitempty"`
}

// compare lists the changes between two outcomes. Either is nil where the Cluster does not exist.
func compare(old, now *outcome) []change {
	before, after := old.groups(), now.groups()
	var changes []change
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		c := between(before[name], after[name])
		if c.Kind, c.Name = status.MachineDeployment, name; name == "" {
			c.Kind = status.ControlPlane
			if old != nil && now != nil && len(c.Causes) == 0 {
				c.rebalanced(old, now)
			}
		}
		if pool, is := strings.CutPrefix(name, machinePoolPrefix); is {
			c.Kind, c.Name = status.MachinePool, pool
		}
		if name != "" || !cmp.Or(now, old).topology().Layout.ControlPlaneMachine.Empty() {
			changes = append(changes, c)
		}
	}
	return changes
}

func between(before, after *group) change {
	c := change{Action: "unchanged", From: before.size(), To: after.size()}
	switch {
	case before == nil:
		c.Action = "created"
		return c
	case after == nil:
		c.Action, c.Disruptive = "deleted", before.most > 0
	default:
		if c.Causes, c.DependsOnLive = causes(before, after); len(c.Causes) > 0 {
			c.Action, c.Disruptive = "replaced", before.most > 0
		} else if c.From != c.To {
			c.Action, c.Disruptive = "scaled", after.most < before.most
		}
	}
	if c.Disruptive && before.least != before.most {
		c.DependsOnLive = cmp.Or(c.DependsOnLive, "the files do not say how many Machines there are")
	}
	return c
}

// causes lists why a group's machines are replaced, and says how that depends on them.
func causes(before, after *group) (fields []string, depends string) {
	fields = differences(nil, "", before.build, after.build)
	switch first := func(path string) bool { return strings.Contains(path, ".initConfiguration") }; {
	case len(fields) == 0:
	case after.byProvider:
		return fields, "the provider decides which machines of a MachinePool a change replaces"
	case after.onDelete:
		return fields, "under the OnDelete strategy a Machine is replaced only when you delete it"
	case after.deferred && slices.Contains(fields, "version"):
		return fields, "not until its upgrade is no longer deferred or held"
	case !slices.ContainsFunc(fields, func(path string) bool { return !first(path) }):
		return fields, "only the Machine that founded the cluster is compared with this"
	default:
		return fields, ""
	}
	switch {
	case after.after.After(before.after):
		return []string{"rollout.after"}, "those made before that time, once it has come"
	case after.expiryDays > before.expiryDays:
		return []string{"rollout.before.certificatesExpiryDays"}, "those whose certificates expire so soon"
	case before.onDelete && !after.onDelete:
		return []string{"rollout.strategy.type"}, "those that are out of date"
	case before.deferred && !after.deferred:
		return []string{"its upgrade is no longer deferred or held"}, "those that are out of date"
	}
	return nil, ""
}

// differences appends the paths at which two objects differ.
func differences(paths []string, prefix string, before, after map[string]any) []string {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		a, wasObject := before[key].(map[string]any)
		b, isObject := after[key].(map[string]any)
		if wasObject && isObject {
			paths = differences(paths, prefix+key+".", a, b)
		} else if !reflect.DeepEqual(before[key], after[key]) {
			paths = append(paths, prefix+key)
		}
	}
	return paths
}
