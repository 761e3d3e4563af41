package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

type machineSet struct {
	build  build
	object *clusterv1.MachineSet
	// makesNone is the annotation that an outdated MachineSet has under OnDelete.
	makesNone bool
}

func (s *machineSet) replicas() int32  { return *s.object.Spec.Replicas }
func (s *machineSet) counted() int32   { return ptr.Deref(s.object.Status.Replicas, 0) }
func (s *machineSet) available() int32 { return ptr.Deref(s.object.Status.AvailableReplicas, 0) }

func (d *deployment) currentSet() *machineSet {
	if i := slices.IndexFunc(d.sets, func(s *machineSet) bool { return s.build == d.build() }); i >= 0 {
		return d.sets[i]
	}
	return nil
}

func (d *deployment) oldSets() []*machineSet {
	return slices.DeleteFunc(slices.Clone(d.sets), func(s *machineSet) bool { return s.build == d.build() })
}

// asked is the number of Machines that the MachineSets ask for.
func (d *deployment) asked() (n int32) {
	for _, s := range d.sets {
		n += s.replicas()
	}
	return n
}

// mixed reports whether several MachineSets ask for Machines.
func (d *deployment) mixed() bool {
	return slices.ContainsFunc(d.sets, func(s *machineSet) bool { return s.replicas() > 0 && s.replicas() < d.asked() })
}

// still reports whether every MachineSet's status shows what it asks for.
func (d *deployment) still() bool {
	return !slices.ContainsFunc(d.sets, func(s *machineSet) bool { return s.counted() != s.replicas() })
}

// going counts the Machines that their MachineSets no longer ask for.
func (d *deployment) going() (n int32) {
	for _, s := range d.sets {
		extra := -s.replicas()
		for _, m := range d.machines {
			if m.set == s && m.alive() {
				extra++
			}
		}
		n += max(0, extra)
	}
	return n
}

func (d *deployment) aliveIn(s *machineSet) []*machine {
	return d.filter(func(m *machine) bool { return m.set == s && m.alive() })
}

func (w *World) makeSet(d *deployment, from build) *machineSet {
	s := &machineSet{build: from, object: &clusterv1.MachineSet{}}
	d.sets = append(d.sets, s)
	w.updateSet(s, func(o *clusterv1.MachineSet) {
		o.Name, o.CreationTimestamp, o.Spec.Replicas = fmt.Sprint(d.object.Name, "-set-", w.changes), w.stamp(), new(int32(0))
		o.Labels = map[string]string{clusterv1.ClusterNameLabel: clusterName, clusterv1.MachineDeploymentNameLabel: d.object.Name}
		o.Spec.Template.Spec = clusterv1.MachineSpec{Version: from.version, FailureDomain: from.domain, InfrastructureRef: templateRef(from.template)}
		o.Spec.Template.Spec.Bootstrap = d.object.Spec.Template.Spec.Bootstrap
	})
	return s
}

func (w *World) updateSet(s *machineSet, edit func(*clusterv1.MachineSet)) {
	o := *s.object
	w.changes++
	edit(&o)
	o.ResourceVersion, s.object = strconv.Itoa(w.changes), &o
}

func (w *World) scaleSet(d *deployment, s *machineSet, replicas int32, by cause) {
	if replicas != s.replicas() {
		w.checkCut(d, s, replicas, by)
		w.updateSet(s, func(o *clusterv1.MachineSet) { o.Spec.Replicas = &replicas })
	}
}

func (w *World) removeEmptySets(d *deployment) {
	before := len(d.sets)
	d.sets = slices.DeleteFunc(slices.Clone(d.sets), func(s *machineSet) bool {
		return s.build != d.build() && s.replicas() == 0 && !slices.ContainsFunc(d.machines, func(m *machine) bool { return m.set == s })
	})
	w.changes += before - len(d.sets)
}

// reconcileSets is one pass of the health check, and of the MachineSet controller over each of a MachineDeployment's.
func (w *World) reconcileSets(d *deployment) {
	for _, s := range d.sets {
		w.reconcileSet(d, s)
	}
}

func (w *World) reconcileSet(d *deployment, s *machineSet) {
	if w.paused() || d.deleting() {
		return
	}
	mayMake := w.mayMake(s.build.version)
	for _, m := range d.aliveIn(s) {
		if m.overdue && d.isChecked(m) {
			m.chosen = true
			w.set(d, m, m.state)
		}
		if m.chosen && mayMake && s == d.currentSet() { // an outdated one is left to the rollout
			w.delete(d, m)
		}
	}
	all := d.filter(func(m *machine) bool { return m.set == s })
	for n := len(all); n < int(s.replicas()) && mayMake && !s.makesNone; n++ {
		all = append(all, w.makeMachine(d, s))
	}
	for _, m := range d.toDelete(s, s.replicas()) {
		w.delete(d, m)
	}
	counted, ready := int32(len(all)), int32(len(slices.DeleteFunc(all, func(m *machine) bool { return m.state != available || m.blank })))
	if s.object.Status.Replicas == nil || counted != s.counted() || ready != s.available() {
		w.updateSet(s, func(o *clusterv1.MachineSet) {
			o.Status = clusterv1.MachineSetStatus{Replicas: &counted, AvailableReplicas: &ready}
		})
	}
}

// toDelete returns the Machines that a MachineSet deletes when it has these replicas. Where Cluster API chooses at random, it takes the most harmful.
func (d *deployment) toDelete(s *machineSet, replicas int32) []*machine {
	machines := d.aliveIn(s)
	if len(machines) <= int(replicas) {
		return nil
	}
	newest := d.object.Spec.Deletion.Order == clusterv1.NewestMachineSetDeletionOrder
	if newest {
		slices.Reverse(machines)
	}
	rank := func(m *machine) int {
		// A Node that does not answer is not unhealthy in this order.
		return slices.Index([]bool{m.marked(), m.state == starting || m.blank, m.state == joined || m.chosen, newest || m.state == available, true}, true)
	}
	slices.SortStableFunc(machines, func(a, b *machine) int { return cmp.Compare(rank(a), rank(b)) })
	return machines[:len(machines)-int(replicas)]
}

// mayMake is a MachineSet's preflight checks.
func (w *World) mayMake(version string) bool {
	return version == w.controlPlaneVersion && w.controlPlaneVersion == w.stored.Spec.Topology.Version
}
