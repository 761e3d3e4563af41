package model

import (
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
)

// Promise 7 is held wherever a Machine's fate is decided: when it is marked, when its MachineSet is scaled down, and when it is deleted.

// A cause is why a MachineSet is scaled.
type cause int

const (
	byRollout cause = iota
	// byScaling is any other doing of the MachineDeployment controller.
	byScaling
	byFaultline
)

// mayHoldData reports whether a Machine has had a Node, and nobody has asked for it to go.
func (m *machine) mayHoldData() bool {
	return m.alive() && m.state != starting && !m.named() && !m.chosen && !m.unwanted
}

func (w *World) delete(d *deployment, m *machine) {
	droppedWithItsPool := d.deleting() && m.successor
	if d.manual && !m.named() && !m.chosen && !m.unwanted && !droppedWithItsPool {
		w.failf("%s is deleted, though its pool is manual and nobody has named it", m.object.Name)
	}
	if w.releaseVolumes(d); m.keepsVolume && !m.chosen {
		w.failf("%s is deleted with its local volume, and nobody has approved that", m.object.Name)
	}
	// Whoever marks a Machine gives it up, also for one that is yet to come.
	if m.markedByOthers() {
		w.excuseMachine(d, m)
	}
	w.deleted = append(w.deleted, m.object.Name)
	w.set(d, m, deleting)
}

// checkCut is for a MachineSet that is about to be scaled. Outside its domain's turn, a pool's entry loses
// Machines only as far as it has more than it wants, and then no older one while a newer MachineSet keeps its own.
func (w *World) checkCut(d *deployment, s *machineSet, replicas int32, by cause) {
	going := d.toDelete(s, replicas)
	if replicas > s.replicas() || len(going) == 0 {
		return
	}
	inTurn := d.inTurn || cluster.TurnOf(w.stored).Rolls(d.domain()) && !d.manual
	if by == byRollout || by == byScaling && inTurn && s != d.currentSet() {
		w.rollOut(d)
		return
	}
	e, stored := w.entry(d)
	i := slices.IndexFunc(going, (*machine).mayHoldData)
	if i < 0 || !d.guarded || !stored || d.inTurn || d.replicas() == 0 {
		return
	}
	wanted := min(d.replicas(), entries.StateOf(e).Bounds.Max)
	if r := entries.ReplacementOf(e); r.Machine != "" {
		wanted = min(wanted, r.Size)
	}
	if left := d.count(alive...) - int32(len(going)); left < wanted {
		w.failf("%s is given up, which leaves %s with %d of the %d Machines that it wants", going[i].object.Name, d.entry, left, wanted)
	}
	newerStays := slices.ContainsFunc(d.machines[slices.Index(d.machines, going[i]):], func(m *machine) bool { return m.set != s && m.alive() && !m.marked() })
	markedStays := slices.ContainsFunc(d.machines, func(m *machine) bool { return m.set != s && m.alive() && m.marked() && m.named() })
	if by == byScaling && !going[i].marked() && (newerStays || markedStays) {
		w.failf("%s is given up, while a Machine that is newer or marked stays", going[i].object.Name)
	}
}

// checkMark holds faultline to choosing the newest Machine, one that an evacuation has made, or as Cluster API would, one whose Node is not ready.
func (w *World) checkMark(d *deployment, m *machine) {
	newer := d.machines[slices.Index(d.machines, m)+1:]
	if m.marked() && m.mayHoldData() && !m.has(marks.StandIn) && m.state != joined && slices.ContainsFunc(newer, func(m *machine) bool { return m.mayHoldData() && !m.marked() }) {
		w.failf("faultline marks %s, while a newer Machine stays", m.object.Name)
	}
}

// checkUnpause fails if a MachineDeployment that faultline looks after is unpaused while the Cluster is paused or a status is missing.
func (w *World) checkUnpause(d *deployment, next *clusterv1.MachineDeployment) {
	unpauses := d.paused() && !ptr.Deref(next.Spec.Paused, false)
	if unpauses && d.guarded && (w.paused() || slices.ContainsFunc(d.machines, func(m *machine) bool { return m.blank && m.alive() })) {
		w.failf("%s is unpaused while the Cluster is paused or a status is missing", d.entry)
	}
}

// checkResting is for a World in which nothing more happens.
func (w *World) checkResting() {
	for _, d := range w.deployments {
		if _, stored := w.entry(d); stored && d.owner != "" && !w.unadmitted && d.outdated() && !d.paused() && cluster.IsOnDelete(d.object) {
			w.failf("%s has outdated Machines, and rests unpaused under OnDelete", d.entry)
		}
		if revision, has := d.object.Annotations[clusterv1.RevisionAnnotation]; has && revision == "" && !d.deleting() {
			w.failf("%s has an empty revision, so its new Nodes take no Pods", d.entry)
		}
	}
}

func (w *World) entry(d *deployment) (e entries.Entry, stored bool) {
	if i := slices.IndexFunc(entries.Of(w.stored), named(d.entry)); i >= 0 {
		return entries.Of(w.stored)[i], true
	}
	return e, false
}
