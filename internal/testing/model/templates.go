package model

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// badImage is the image whose machines never come.
const badImage = "bad"

const templateKind = "DevMachineTemplate"

// rotate returns the name of a template with the ClusterClass's image. Like Cluster API, it makes a new one
// for every change, also for a revert.
func (w *World) rotate(current, image string) string {
	if current != "" && w.images[current] == image {
		return current
	}
	name := fmt.Sprint("template-", len(w.images))
	w.images[name] = image
	return name
}

func templateRef(name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.cluster.x-k8s.io", Kind: templateKind, Name: name}
}

func (b build) set(d *deployment) string {
	return strings.Join([]string{d.entry, b.template, b.version, b.domain}, "-")
}

// machineSets returns one MachineSet for each build that has Machines. They always have what they ask for.
func (w *World) machineSets() (list []clusterv1.MachineSet) {
	for _, d := range w.deployments {
		index := map[build]int{}
		for _, m := range d.machines {
			if m.state == deleting {
				continue
			}
			if i, known := index[m.build]; known {
				*list[i].Spec.Replicas++
				continue
			}
			set := clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{
				Name: m.build.set(d), Labels: d.object.Labels, OwnerReferences: []metav1.OwnerReference{{UID: d.object.UID, Controller: new(true)}},
			}}
			set.Spec.Replicas = new(int32(1))
			set.Spec.Template.Spec = clusterv1.MachineSpec{Version: m.build.version, FailureDomain: m.build.domain, InfrastructureRef: templateRef(m.build.template)}
			index[m.build], list = len(list), append(list, set)
		}
	}
	return list
}

// shrinkSet is a MachineSet that is scaled down by one.
func (w *World) shrinkSet(d *deployment, name string) {
	i := slices.IndexFunc(d.machines, func(m *machine) bool { return m.marked && m.state != deleting && m.build.set(d) == name })
	if i < 0 || d.machines[i].state == available {
		w.failf("the MachineSet %s is scaled down, and would delete a Machine that is not known to be unhealthy", name)
		return
	}
	w.set(d, d.machines[i], deleting)
}
