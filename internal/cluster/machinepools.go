package cluster

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// MachinePools returns the Cluster's, sorted by name. One that names no domains has those of its class.
func (s *State) MachinePools() []clusterv1.MachinePoolTopology {
	pools := slices.Clone(s.Cluster.Spec.Topology.Workers.MachinePools)
	for i := range pools {
		for _, class := range s.ClusterClass.Spec.Workers.MachinePools {
			if class.Class == pools[i].Class && pools[i].FailureDomains == nil {
				pools[i].FailureDomains = class.FailureDomains
			}
		}
	}
	slices.SortFunc(pools, func(a, b clusterv1.MachinePoolTopology) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}
