package entries

import clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

// DeleteNewestFirst has an entry delete its newest Machines first, unless it or its class has an order. Cluster API would choose at
// random, so the end of an evacuation would keep the stand-ins and delete the Machines that hold the data.
//
// An autoscaled entry has the order from the start, since the autoscaler marks no Machine when it takes back a replica that has no Node yet.
// A fixed one gets it with its first change of size. It then stays, since Cluster API may scale down long after the write.
// previous is the zero Entry for one that is new.
func DeleteNewestFirst(e *Entry, previous Entry, class *clusterv1.MachineDeploymentClass) {
	size := SizeOf(*e, nil)
	mayShrink := size.Sizing == Autoscaled || previous.Name != "" && size != SizeOf(previous, nil)
	if e.Deletion.Order == "" && !hasOrder(class) && (mayShrink || previous.Deletion.Order == clusterv1.NewestMachineSetDeletionOrder) {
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
