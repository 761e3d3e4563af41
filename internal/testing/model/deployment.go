package model

import (
	"reflect"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	// guarded says that it has been behind a gate since the pools began to roll one domain at a time.
	guarded bool
	// outran says that it began to roll after OnDelete was first stored for it, and before that arrived,
	// or that the autoscaler has grown it behind a gate while an edit was on its way.
	outran bool
	// overfull counts the Machines beyond its size and its surge that it had when its first gate paused it.
	overfull int32
}

func (d *deployment) replicas() int32 { return ptr.Deref(d.object.Spec.Replicas, 0) }
func (d *deployment) version() string { return d.object.Spec.Template.Spec.Version }
func (d *deployment) domain() string  { return d.object.Spec.Template.Spec.FailureDomain }
func (d *deployment) deleting() bool  { return !d.object.DeletionTimestamp.IsZero() }

// build is all that a new Machine is made from.
func (d *deployment) build() build {
	return build{d.version(), d.domain(), d.object.Spec.Template.Spec.InfrastructureRef.Name}
}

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
	md, before, rolled := *d.object, d.build(), d.rolls()
	w.changes++
	edit(&md)
	if md.ResourceVersion = strconv.Itoa(w.changes); !reflect.DeepEqual(&md.Spec, &d.object.Spec) {
		md.Generation++
	}
	if d.object = &md; !rolled && d.rolls() {
		d.outran = !d.guarded && entries.ByName(entries.Of(w.stored))[d.entry].Rollout.Strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
	}
	if rolled && d.paused() && !d.guarded {
		d.overfull = d.count(alive...) - min(d.replicas(), allowedBy(entries.ByName(entries.Of(w.stored))[d.entry], d)) - 1
	}
	if d.build() != before {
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
		d.outran = d.outran || replicas > d.replicas() && !w.caughtUp(w.stored) && entries.IsOnDelete(d.object)
		w.scale(d, replicas)
	}
}

// reconcileDeployment makes or deletes one Machine, as the MachineDeployment and MachineSet controllers would.
// A rolling update has the default strategy: a surge of one, and none unavailable.
func (w *World) reconcileDeployment(d *deployment) {
	// status.observedGeneration always stays behind here, as it can after a failed reconcile.
	if seen := []metav1.Condition{{Type: clusterv1.RollingOutCondition, ObservedGeneration: d.object.Generation}}; !slices.Equal(seen, d.object.Status.Conditions) {
		w.update(d, func(md *clusterv1.MachineDeployment) { md.Status.Conditions = seen })
	}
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
	rolls, mayMake := d.rolls(), w.mayMake(d.version())
	broken := slices.IndexFunc(current, func(m *machine) bool { return m.broken })
	switch {
	case d.deleting() && len(d.machines) == 0 && slices.Contains(w.deployments, d):
		w.deployments = slices.DeleteFunc(slices.Clone(w.deployments), func(other *deployment) bool { return other == d })
		w.changes++
	case d.deleting():
		for _, m := range slices.Concat(current, old) {
			w.set(d, m, deleting)
		}
	case broken >= 0 && mayMake:
		w.set(d, current[broken], deleting) // an outdated one is left to the rollout
	case d.paused() && len(old) > 0:
		w.scalePaused(d, current, old)
	case len(current) > replicas:
		w.scaleDown(d, current)
	case mayMake && len(current) < replicas && (total < replicas || rolls && total == replicas):
		w.makeMachine(d, d.build())
	case rolls:
		if m := first(old, starting, joined, lost); m != nil && len(old)+countOf(current, available) > replicas {
			w.replace(d, m)
		} else if m := first(old, available); m != nil && int(d.count(available)) > replicas {
			w.replace(d, m)
		}
	case total > replicas:
		if d.outran {
			d.outran = false
			w.excuse(d.owner, 1) // a documented limit: admission cannot see a change that others are about to make
		}
		w.set(d, firstToGo(slices.DeleteFunc(slices.Clone(old), func(m *machine) bool { return m.build != old[0].build })), deleting)
	}
}

// scaleDown deletes one of the up-to-date Machines, which are oldest first. The order only decides between those in the same state, so the harm is still the worst.
func (w *World) scaleDown(d *deployment, machines []*machine) {
	if d.object.Spec.Deletion.Order == clusterv1.NewestMachineSetDeletionOrder {
		slices.Reverse(machines)
	}
	w.set(d, firstToGo(machines), deleting)
}

// mayMake is a MachineSet's preflight checks.
func (w *World) mayMake(version string) bool {
	return version == w.controlPlaneVersion && w.controlPlaneVersion == w.stored.Spec.Topology.Version
}

// scalePaused only scales, and the old MachineSets too. While there are several, it keeps room for the surge.
func (w *World) scalePaused(d *deployment, current, old []*machine) {
	all, allowed := slices.Concat(old, current), int(d.replicas())
	several := slices.ContainsFunc(all, func(m *machine) bool { return m.build != all[0].build })
	if several && allowed > 0 && !entries.IsOnDelete(d.object) {
		allowed++
	}
	switch {
	case several && entries.IsOnDelete(d.object):
	case len(current) == int(d.replicas()) && countOf(current, available) == len(current):
		w.set(d, old[0], deleting)
	case len(all) > allowed:
		if d.overfull--; d.overfull >= 0 {
			w.excuse(d.owner, 1) // a documented limit: every gate would take an old Machine from it
		}
		w.set(d, firstToGo(old), deleting)
	case len(all) < allowed && w.mayMake(old[0].build.version):
		w.makeMachine(d, old[0].build)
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

// firstToGo returns the Machine that a MachineSet may delete when it is scaled down.
func firstToGo(machines []*machine) *machine {
	if i := slices.IndexFunc(machines, func(m *machine) bool { return m.broken }); i >= 0 {
		return machines[i]
	}
	return first(machines, worstFirst...)
}

func countOf(machines []*machine, s state) int {
	return int((&deployment{machines: machines}).count(s))
}
