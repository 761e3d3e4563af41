package model

import (
	"fmt"
	"maps"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
)

// nameMachine is the user's word on an entry's nth Machine, counted from its oldest.
func (w *World) nameMachine(verb string, d *deployment, nth int) {
	machines := d.filter((*machine).alive)
	if len(machines) == 0 {
		return
	}
	w.permits++
	switch m := machines[nth%len(machines)]; verb {
	case "mark":
		w.annotate(d, m, clusterv1.DeleteMachineAnnotation)
	case "request":
		w.annotate(d, m, marks.Replace)
	case "cancel":
		if m.has(marks.Replace) && !m.marked() {
			m.annotations = maps.Clone(m.annotations)
			delete(m.annotations, marks.Replace)
			for _, other := range machines[nth%len(machines)+1:] {
				other.unwanted = other.unwanted || !d.manual
			}
			w.set(d, m, m.state)
		}
	case "delete":
		m.annotations = nil
		w.annotate(d, m, clusterv1.DeleteMachineAnnotation)
		w.delete(d, m)
	}
}

// followAdvice names the Machines that the pools wait for, as status advises.
func (w *World) followAdvice() {
	decisions := w.survey().Entries
	for _, d := range w.deployments {
		for _, wait := range decisions[d.entry].Waits {
			_, m := w.machine(wait.Machine)
			switch wait.For {
			case engine.DeleteMarks:
				w.annotate(d, m, clusterv1.DeleteMachineAnnotation)
			case engine.ManualUpdate, engine.ManualRepair, engine.ManualRemediation:
				w.annotate(d, m, marks.Replace)
			}
		}
	}
}

// Machines describes those that are not being deleted, each as its entry, its place among all that were made, and its image.
func (w *World) Machines() string {
	var list []string
	for _, d := range w.deployments {
		for _, m := range d.filter((*machine).alive) {
			list = append(list, fmt.Sprint(strings.TrimPrefix(m.object.Name, clusterName+"-"), "=", w.images[m.set.build.template]))
		}
	}
	return strings.Join(list, " ")
}
