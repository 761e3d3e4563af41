package entries

import clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

// DeleteNewestFirst has an entry delete its newest Machines first, unless it or its class has an order. Cluster API would choose at
// random, so the end of an evacuation would keep the stand-ins and delete the Machines that hold the data.
//
// The order comes with an entry's first change of size, so that an upgrade of faultline rewrites no Cluster. It then stays, since
// Cluster API may scale down long after the write.
func DeleteNewestFirst(e *Entry, previous Entry, class *clusterv1.MachineDeploymentClass) {
	resized := SizeOf(*e, nil) != SizeOf(previous, nil)
	if e.Deletion.Order == "" && !hasOrder(class) && (resized || previous.Deletion.Order == clusterv1.NewestMachineSetDeletionOrder) {
		e.Deletion.Order = clusterv1.NewestMachineSetDeletionOrder
	}
}

// DropImpliedOrder takes off an entry the order that DeleteNewestFirst would give it anyway.
func DropImpliedOrder(e *Entry, class *clusterv1.MachineDeploymentClass) {
	if e.Deletion.Order == clusterv1.NewestMachineSetDeletionOrder && !hasOrder(class) {
		e.Deletion.Order = ""
	}
}

func hasOrder(class *clusterv1.MachineDeploymentClass) bool {
	return class != nil && class.Deletion.Order != ""
}
