package model

import (
	"fmt"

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
