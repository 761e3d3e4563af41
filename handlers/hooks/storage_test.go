package hooks_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func TestStorageRules(t *testing.T) {
	const value = "spec.topology.variables[placement].value"
	assertBothRefuse(t, hooktest.Topology{
		Variables: hooktest.Placement("enableStorageGroups: true, failureDomains: [{name: a}, {name: b, storageGroup: 1, nodeLabels: {faultline.node.cluster.x-k8s.io/storage-group: x}}]"),
		Workers:   []hooktest.Worker{{Name: "md"}},
	}.Request(),
		value+`.failureDomains[a].storageGroup: Required value: storage groups are on, so every domain needs one; give it a number from 1 [StorageGroup]`,
		value+`.failureDomains[b].nodeLabels[faultline.node.cluster.x-k8s.io/storage-group]: Invalid value: "x": faultline writes this label from the domain's storageGroup; remove it [ReservedMark]`,
		`spec.topology.workers.machineDeployments[md].failureDomain: Required value: storage groups are on, so every MachineDeployment needs a domain; give it one, or let a pool replace it [StorageGroup]`)
	assertBothRefuse(t, hooktest.Topology{Variables: hooktest.Placement("enableStorageGroups: true")}.Request(),
		value+`.failureDomains: Required value: storage groups are on; declare the domains, each with a storageGroup [StorageGroup]`)
	assertBothRefuse(t, hooktest.Topology{Variables: hooktest.Domains("[{name: a, storageGroup: 1}]")}.Request(),
		value+`.failureDomains[a].storageGroup: Invalid value: 1: storage groups are not on; remove it, or set enableStorageGroups to true if it has never been set [StorageGroup]`)
}
