package model

import (
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
)

// deployment is a MachineDeployment with its Machines.
type deployment struct {
	entry    string
	object   *clusterv1.MachineDeployment
	machines []*machine
	// applied is the entry that the topology controller last wrote, and ownsReplicas says that it owns that field.
	applied      entries.Entry
	ownsReplicas bool
	// owner is the pool that answers for its machines, if any.
	owner string
}

func (d *deployment) replicas() int32 { return ptr.Deref(d.object.Spec.Replicas, 0) }
func (d *deployment) version() string { return d.object.Spec.Template.Spec.Version }
func (d *deployment) domain() string  { return d.object.Spec.Template.Spec.FailureDomain }
func (d *deployment) deleting() bool  { return !d.object.DeletionTimestamp.IsZero() }

// build is all that a new Machine is made from.
func (d *deployment) build() build { return build{version: d.version(), domain: d.domain()} }

func (d *deployment) upgrading() bool {
	return slices.ContainsFunc(d.machines, func(m *machine) bool { return m.build.version != d.version() })
}

// count returns the number of Machines that are in one of these states.
func (d *deployment) count(states ...state) (n int32) {
	for _, m := range d.machines {
		if slices.Contains(states, m.state) {
			n++
		}
	}
	return n
}

func (w *World) deployment(entry string) *deployment {
	if i := slices.IndexFunc(w.deployments, func(d *deployment) bool { return d.entry == entry }); i >= 0 {
		return w.deployments[i]
	}
	return nil
}

func (w *World) update(d *deployment, edit func(*clusterv1.MachineDeployment)) {
	md, before := *d.object, d.build()
	w.changes++
	edit(&md)
	md.ResourceVersion = strconv.Itoa(w.changes)
	if d.object = &md; d.build() != before {
		for _, m := range d.machines {
			w.set(d, m, m.state)
		}
	}
}

// scale is a write to the scale subresource, which takes the field from the topology controller.
func (w *World) scale(d *deployment, replicas int32) {
	d.ownsReplicas = false
	w.update(d, func(md *clusterv1.MachineDeployment) { md.Spec.Replicas = &replicas })
}

// autoscale keeps the cluster autoscaler's rules: it refuses a size outside the bounds, and so leaves
// alone a MachineDeployment that is two or more outside them.
func (w *World) autoscale(d *deployment, replicas int32) {
	if bounds, bounded := boundsOf(d.object.Annotations); bounded && !d.deleting() && bounds.Clamp(replicas) == replicas && replicas != d.replicas() {
		w.excuse(d.owner, max(0, d.replicas()-replicas))
		w.scale(d, replicas)
	}
}

// reconcileDeployment makes or deletes one Machine, as the MachineDeployment and MachineSet controllers would.
// A rolling update has the default strategy: a surge of one, and none unavailable.
func (w *World) reconcileDeployment(d *deployment) {
	var current, old []*machine
	for _, m := range d.machines {
		if m.state == deleting {
			continue
		}
		if m.build == d.build() {
			current = append(current, m)
		} else {
			old = append(old, m)
		}
	}
	replicas, total := int(d.replicas()), len(current)+len(old)
	rolls := len(old) > 0 && d.object.Spec.Rollout.Strategy.Type != clusterv1.OnDeleteMachineDeploymentStrategyType
	// These are the MachineSet's preflight checks.
	mayMake := d.version() == w.controlPlaneVersion && w.controlPlaneVersion == w.stored.Spec.Topology.Version
	switch {
	case d.deleting() && len(d.machines) == 0 && slices.Contains(w.deployments, d):
		w.deployments = slices.DeleteFunc(slices.Clone(w.deployments), func(other *deployment) bool { return other == d })
		w.changes++
	case d.deleting():
		for _, m := range slices.Concat(current, old) {
			w.set(d, m, deleting)
		}
	case len(current) > replicas:
		w.set(d, first(current, worstFirst...), deleting)
	case mayMake && len(current) < replicas && (total < replicas || rolls && total == replicas):
		w.makeMachine(d)
	case rolls:
		if m := first(old, starting, joined, lost); m != nil && len(old)+countOf(current, available) > replicas {
			w.set(d, m, deleting)
		} else if m := first(old, available); m != nil && int(d.count(available)) > replicas {
			w.set(d, m, deleting)
		}
	case total > replicas:
		w.set(d, first(old, worstFirst...), deleting)
	}
}

// first returns a Machine in the first of these states that any has.
func first(machines []*machine, states ...state) *machine {
	for _, s := range states {
		if i := slices.IndexFunc(machines, func(m *machine) bool { return m.state == s }); i >= 0 {
			return machines[i]
		}
	}
	return nil
}

func countOf(machines []*machine, s state) int {
	return int((&deployment{machines: machines}).count(s))
}
