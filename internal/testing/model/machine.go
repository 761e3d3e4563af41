package model

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
)

// A state is how far a Machine has come.
type state int

const (
	// starting has no Node yet.
	starting state = iota
	// joined has a Node that is not ready.
	joined
	// lost has a Node that does not answer. Cluster API does not count that as unhealthy when it scales down.
	lost
	available
	deleting
)

var alive = []state{starting, joined, lost, available}

// worstFirst is the most harmful order in which a MachineSet may delete its Machines.
var worstFirst = []state{starting, joined, available, lost}

// health is what a domain does to its machines.
type health int

const (
	healthy health = iota
	// slow machines come only when the script settles.
	slow
	// dead machines are unavailable, and no new one comes.
	dead
)

type build struct{ version, domain, template string }

type machine struct {
	build  build
	state  state
	object *clusterv1.Machine
	// broken says that the health check has chosen it, and marked that it has the delete-machine annotation.
	broken, marked bool
}

func (w *World) makeMachine(d *deployment, from build) {
	w.made++
	m := &machine{build: from, object: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: fmt.Sprint(d.object.Name, "-", w.made), CreationTimestamp: metav1.Now(),
	}}}
	d.machines = append(d.machines, m)
	w.set(d, m, starting)
}

// set writes a Machine.
func (w *World) set(d *deployment, m *machine, s state) {
	o := &clusterv1.Machine{ObjectMeta: m.object.ObjectMeta, Spec: clusterv1.MachineSpec{Version: m.build.version, FailureDomain: m.build.domain}}
	o.Labels, o.Status.NodeRef = d.object.Labels, m.object.Status.NodeRef
	upToDate := condition(clusterv1.MachineUpToDateCondition, m.build == d.build())
	if upToDate.LastTransitionTime = metav1.Now(); m.build != d.build() {
		o.Labels = labels.Merge(o.Labels, labels.Set{clusterv1.MachineSetNameLabel: m.build.set(d)})
		if conditions.IsFalse(m.object, clusterv1.MachineUpToDateCondition) {
			upToDate = *conditions.Get(m.object, clusterv1.MachineUpToDateCondition)
		}
	}
	if s != starting && s != deleting {
		o.Status.NodeRef.Name = o.Name
	}
	if s == deleting && m.state != deleting {
		o.DeletionTimestamp = new(metav1.Now())
		w.deleted = append(w.deleted, o.Name)
	}
	o.Status.Conditions = []metav1.Condition{condition(clusterv1.MachineAvailableCondition, s == available), upToDate}
	if m.broken {
		o.Status.Conditions = append(o.Status.Conditions,
			condition(clusterv1.MachineHealthCheckSucceededCondition, false), condition(clusterv1.MachineOwnerRemediatedCondition, false))
	}
	m.state, m.object = s, o
	w.changes++
}

func condition(kind string, holds bool) metav1.Condition {
	if holds {
		return metav1.Condition{Type: kind, Status: metav1.ConditionTrue}
	}
	return metav1.Condition{Type: kind, Status: metav1.ConditionFalse}
}

// advanceMachine takes one of a MachineDeployment's Machines one state further, if its domain is no worse than worst.
func (w *World) advanceMachine(d *deployment, worst health) {
	for i, m := range d.machines {
		switch {
		case m.state == deleting:
			d.machines = slices.Delete(d.machines, i, i+1)
			w.changes++
			return
		case m.state == available || w.health[m.build.domain] > worst || m.broken || w.images[m.build.template] == badImage:
		case m.state == starting:
			w.set(d, m, joined)
			return
		default:
			w.set(d, m, available)
			return
		}
	}
}

func (w *World) kill(domain string) {
	w.disturbed = true
	w.health[domain] = dead
	for _, d := range w.deployments {
		for _, m := range d.machines {
			if m.build.domain == domain && (m.state == available || m.state == joined) {
				w.excuse(d.owner, int32(countOf([]*machine{m}, available)))
				w.set(d, m, lost)
			}
		}
	}
}
