package plan

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/status"
)

// change is what happens to the control plane or to one MachineDeployment.
type change struct {
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Action action `json:"action"`
	// From and To are its size, as a number or as the autoscaler's bounds.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Causes are the fields for which its machines are replaced.
	Causes []string `json:"causes,omitempty"`
	// Disruptive says that machines go.
	Disruptive bool `json:"disruptive"`
	// DependsOnLive says how the answer depends on the Machines that exist.
	DependsOnLive string `json:"dependsOnLive,omitempty"`
	Totals        tally  `json:"totals,omitzero"`
	// Machines names those that go, where a management cluster has told and it is certain which.
	Machines []string `json:"machines,omitempty"`

	pool string
}

type action string

const (
	unchanged action = "unchanged"
	created   action = "created"
	scaled    action = "scaled"
	replaced  action = "replaced"
	deleted   action = "deleted"
	// kept is for the workers that stay in an evacuated domain.
	kept action = "kept"
	// waiting is for outdated Machines of a manual pool.
	waiting action = "waiting"
	// changed is the infrastructure cluster's.
	changed action = "changed"
)

func (c change) title() string { return status.Group{Kind: c.Kind, Name: c.Name}.Title() }

// compare lists the changes between two outcomes. Either is nil where the Cluster does not exist.
func compare(old, now *outcome) []change {
	before, after := old.groups(), now.groups()
	var changes []change
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		c := compareGroup(before[name], after[name])
		if before[name] != nil && now != nil && now.keeps(before[name], after[name]) {
			c = change{Action: kept, From: c.From, To: c.From, pool: c.pool}
		}
		c.Kind, c.Name = status.MachineDeployment, name
		if name == "" {
			c.Kind = status.ControlPlane
			if old != nil && now != nil && len(c.Causes) == 0 {
				c.addRebalance(old, now)
			}
		}
		if pool, is := strings.CutPrefix(name, machinePoolPrefix); is {
			c.Kind, c.Name = status.MachinePool, pool
		}
		if name != "" || !cmp.Or(now, old).state().Layout.ControlPlaneMachine.Empty() {
			changes = append(changes, c)
		}
	}
	return changes
}

// keeps reports whether a pool has left an entry's domain, and keeps its Machines.
// Files may not show that an autoscaled entry has any Machine, and the planned Cluster then lacks the entry.
func (o *outcome) keeps(before, after *group) bool {
	isLeaving := after != nil && after.leaving
	goneForLackOfMachines := after == nil && !before.real && o.state().Layout.Pool(before.pool) != nil
	return (isLeaving || goneForLackOfMachines) && o.state().Terms.KeepsWorkers(before.domain)
}

func compareGroup(before, after *group) change {
	c := change{Action: unchanged, From: before.label(), To: after.label(), pool: cmp.Or(after, before).pool}
	switch {
	case before == nil:
		c.Action, c.Totals.Created = created, after.initialCount()
		return c
	case after == nil:
		c.Action, c.Totals.Deleted, c.Machines = deleted, before.count, before.machines
	default:
		c.Causes, c.DependsOnLive = causes(before, after)
		rolls := len(c.Causes) > 0
		c.Totals = after.tallyFrom(before, before.count.Least, rolls).or(after.tallyFrom(before, before.count.Most, rolls))
		if after.moving && !after.real && after.size != before.size {
			c.Totals.Created.Most = max(c.Totals.Created.Most, after.count.Most-before.count.Least)
		}
		switch {
		case rolls && after.manual:
			c.limitToMarked(after.marked)
		case rolls && c.DependsOnLive != "":
			c.Action, c.Totals.Replaced.Least = replaced, 0
		case rolls:
			c.Action, c.Machines = replaced, before.machines
		case c.From != c.To || c.Totals != (tally{}):
			c.Action = scaled
		}
		if after.dropsReplicas(before) {
			c.To, c.DependsOnLive = "1", cmp.Or(c.DependsOnLive, "without replicas, Cluster API sets it to 1, unless another field manager holds that field")
		}
	}
	c.Disruptive = c.Totals.disruptive()
	if c.Disruptive && before.count.Least != before.count.Most {
		c.DependsOnLive = cmp.Or(c.DependsOnLive, "the files do not say how many Machines there are")
	}
	return c
}

// limitToMarked counts as replaced only those of a manual pool's Machines that are marked. Any that the pool gives up are among them.
func (c *change) limitToMarked(marked int64) {
	outdated := c.Totals.Replaced.Most
	marked = min(outdated, max(0, marked-c.Totals.Deleted.Most))
	c.Action, c.Totals.Replaced, c.Totals.Waiting = waiting, exactly(marked), outdated-marked
	c.DependsOnLive = "machineDeletion is Manual, so a Machine stays until you replace or mark it"
}

// initialCount is how many machines a new group gets.
func (g *group) initialCount() span {
	switch {
	case g.size.Sizing == entries.Unsized:
		return exactly(1)
	case g.moving:
		return g.count
	}
	return exactly(g.count.Least)
}

func (g *group) dropsReplicas(before *group) bool {
	return g.size.Sizing == entries.Unsized && before.size.Sizing == entries.Fixed
}

// tallyFrom counts what happens to a group that had n machines.
func (g *group) tallyFrom(before *group, n int64, rolls bool) tally {
	after := min(max(n, g.count.Least), g.count.Most)
	if g.dropsReplicas(before) {
		after = 1
	}
	t := tally{Created: exactly(max(0, after-n)), Deleted: exactly(max(0, n-after))}
	if rolls {
		t.Replaced = exactly(min(n, after))
	}
	return t
}

// causes lists why a group's machines are replaced, and says how that depends on them.
func causes(before, after *group) (fields []string, depends string) {
	fields = differences(nil, "", before.comparedFields, after.comparedFields)
	affectsEveryMachine := func(path string) bool { return !strings.Contains(path, ".initConfiguration") }
	switch {
	case len(fields) == 0:
	case after.byProvider:
		return fields, "the provider decides which machines of a MachinePool a change replaces"
	case after.onDelete:
		return fields, "under the OnDelete strategy a Machine is replaced only when you delete it"
	case after.deferred && slices.Contains(fields, "version"):
		return fields, "not until its upgrade is no longer deferred or held"
	case !slices.ContainsFunc(fields, affectsEveryMachine):
		return fields, "only the Machine that founded the cluster is compared with this"
	default:
		return fields, ""
	}
	isRaised := after.rolloutAfter.After(before.rolloutAfter)
	isBroughtForward := !after.rolloutAfter.IsZero() && after.rolloutAfter.Before(before.rolloutAfter) && before.rolloutAfter.After(time.Now())
	switch {
	case isRaised, isBroughtForward:
		return []string{"rollout.after"}, "those made before that time, once it has come"
	case after.expiryDays > before.expiryDays:
		return []string{"rollout.before.certificatesExpiryDays"}, "those whose certificates expire so soon"
	case before.manual && !after.manual && !after.onDelete:
		return []string{"machineDeletion"}, "those that are out of date"
	case before.onDelete && !after.onDelete && !after.manual:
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
