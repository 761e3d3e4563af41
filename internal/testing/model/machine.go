package model

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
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
	set                 *machineSet
	state               state
	labels, annotations map[string]string
	object              *clusterv1.Machine
	// broken says that it has failed for good, overdue that the health check's timeout has passed, and chosen that it has noticed.
	broken, overdue, chosen bool
	// reclaimed says that its instance and its Node have been deleted.
	reclaimed bool
	// lostAt counts the outages up to the one in which it fell silent, and owedHold says that it must be held until it is back.
	lostAt   int
	owedHold bool
	// blank says that its status is missing.
	blank bool
	// unwanted says that it was made after an edit had given it up.
	unwanted bool
	// successor says that it was made during a replacement.
	successor bool
	// hasVolume says that a local volume is bound on it, and keepsVolume that nobody has given that up.
	hasVolume, keepsVolume bool
	// The rest is its Node's.
	cordoned, cordonedByUser bool
	nodeAnnotations          map[string]string
}

func (m *machine) alive() bool { return m.state != deleting }

func (m *machine) has(annotation string) bool {
	_, has := m.annotations[annotation]
	return has
}

func (m *machine) marked() bool { return m.has(clusterv1.DeleteMachineAnnotation) }

func (m *machine) markedByOthers() bool {
	return m.marked() && m.annotations[clusterv1.DeleteMachineAnnotation] != marks.Ours
}

// named reports whether the user or the autoscaler has asked for it to go.
func (m *machine) named() bool { return m.has(marks.Replace) || m.markedByOthers() }

// stamp is the time, made to differ from that of any earlier object.
func (w *World) stamp() metav1.Time { return metav1.NewTime(time.Now().Add(time.Duration(w.changes))) }

func (w *World) machine(name string) (*deployment, *machine) {
	for _, d := range w.deployments {
		if i := slices.IndexFunc(d.machines, func(m *machine) bool { return m.object.Name == name }); i >= 0 {
			return d, d.machines[i]
		}
	}
	return nil, nil
}

func (w *World) makeMachine(d *deployment, s *machineSet) *machine {
	w.made++
	m := &machine{set: s, object: &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint(d.object.Name, "-", w.made), CreationTimestamp: w.stamp()}}}
	e, stored := w.entry(d)
	m.unwanted = !stored || e.FailureDomain != s.build.domain || d.count(alive...) >= allowedBy(e, d)
	m.successor = entries.ReplacementOf(e).Machine != ""
	d.machines = append(d.machines, m)
	w.set(d, m, starting)
	return m
}

func (w *World) annotate(d *deployment, m *machine, key string) {
	m.annotations = labels.Merge(m.annotations, labels.Set{key: ""})
	w.set(d, m, m.state)
}

// set writes a Machine.
func (w *World) set(d *deployment, m *machine, s state) {
	w.changes++
	o := &clusterv1.Machine{ObjectMeta: m.object.ObjectMeta, Spec: clusterv1.MachineSpec{Version: m.set.build.version, FailureDomain: m.set.build.domain}}
	o.Labels = labels.Merge(labels.Merge(m.labels, d.object.Labels), labels.Set{clusterv1.MachineSetNameLabel: m.set.object.Name})
	o.Annotations, o.ResourceVersion, o.Spec.ProviderID = m.annotations, strconv.Itoa(w.changes), o.Name
	if s == deleting && m.state != deleting {
		o.DeletionTimestamp = new(metav1.Now())
	}
	m.owedHold = m.owedHold && s == lost
	if m.state = s; !m.blank {
		o.Status = w.statusOf(d, m)
	}
	m.object = o
}

func (w *World) statusOf(d *deployment, m *machine) clusterv1.MachineStatus {
	upToDate := condition(clusterv1.MachineUpToDateCondition, m.set.build == d.build() && !w.oddKubelets)
	if upToDate.Reason = clusterv1.MachineNotUpToDateReason; m.set.build == d.build() {
		upToDate.Reason = clusterv1.MachineUpToDateUpdatingReason
	}
	status := clusterv1.MachineStatus{NodeRef: m.object.Status.NodeRef, Conditions: []metav1.Condition{condition(clusterv1.MachineAvailableCondition, m.state == available), upToDate}}
	switch m.state {
	case starting:
		status.Conditions = append(status.Conditions, metav1.Condition{Type: clusterv1.MachineNodeHealthyCondition, Reason: clusterv1.MachineNodeInspectionFailedReason})
	case joined, lost, available:
		status.NodeRef.Name = m.object.Name
		status.Conditions = append(status.Conditions, m.nodeReady())
	}
	if m.chosen {
		status.Conditions = append(status.Conditions,
			condition(clusterv1.MachineHealthCheckSucceededCondition, false), condition(clusterv1.MachineOwnerRemediatedCondition, false))
	}
	for i, c := range status.Conditions {
		status.Conditions[i].LastTransitionTime = metav1.Now()
		if was := meta.FindStatusCondition(m.object.Status.Conditions, c.Type); was != nil && was.Status == c.Status {
			status.Conditions[i].LastTransitionTime = was.LastTransitionTime
		}
	}
	return status
}

func (m *machine) nodeReady() metav1.Condition {
	c := condition(clusterv1.MachineNodeReadyCondition, m.state == available)
	if m.reclaimed {
		c.Reason = clusterv1.MachineNodeDeletedReason
	} else if m.state == lost {
		c.Status, c.Reason = metav1.ConditionUnknown, clusterv1.MachineNodeReadyUnknownReason
	}
	return c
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
		case w.paused():
			return
		case m.blank && !w.disconnected:
			m.blank = false
			w.set(d, m, m.state)
			return
		case m.blank:
		case m.state == deleting:
			d.machines = slices.Delete(d.machines, i, i+1)
			w.changes++
			return
		case m.state == available || w.health[m.set.build.domain] > worst || m.broken || w.images[m.set.build.template] == badImage:
		case m.state == starting:
			w.set(d, m, joined)
			return
		default:
			m.chosen = false // the MachineSet drops the verdict on a Machine that has recovered
			w.set(d, m, available)
			return
		}
	}
}

func (w *World) kill(domain string) {
	w.disturbed = true
	w.health[domain] = dead
	w.outages++
	for _, d := range w.deployments {
		for _, m := range d.machines {
			if m.set.build.domain == domain && (m.state == available || m.state == joined) {
				w.excuseMachine(d, m)
				m.lostAt = w.outages
				w.set(d, m, lost)
			}
		}
	}
}
