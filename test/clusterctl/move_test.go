package clusterctl

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func TestAMoveReplacesNoMachine(t *testing.T) {
	scene.Extra(t, "it starts two management clusters")
	from, to := start(t, local.Options{}), start(t, local.Options{})
	source, target := scene.In(t, from, "moved"), scene.In(t, to, "moved")
	source.ApplyClass(`---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, metadata: {name: slow},
  spec: {template: {spec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 30ms, startupJitter: "0"}}}}}}}}
---
` + source.DevClass(scene.Settings{"controlPlaneClasses": `{default: standard, classes: [{name: standard},
		{name: slow, machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: slow}}}]}`}))
	source.Apply(scene.Cluster{Variables: "{name: controlPlaneClass, value: slow}", Placement: `failureDomains: [{name: a, nodeLabels: {rack: a}}, {name: b, controlPlane: false}, {name: c, controlPlane: false}],
		workerPools: [{name: p, class: worker, replicas: 3}, {name: auto, class: worker, autoscaling: {min: 1, max: 4}, failureDomains: [a]}]`}.String())
	source.Condition("PlacementSettled")
	source.CLI("evacuate", source.Name, "c", "--wait", "--timeout=4m")
	source.Condition("PlacementSettled")
	before := source.Settled()
	require.Len(t, before.Machines["p-c"], 1)

	require.NoError(t, from.InstallInventory(t.Context()))
	require.NoError(t, to.InstallInventory(t.Context()))
	shell(t, from, "clusterctl move --namespace moved --to-kubeconfig "+to.Kubeconfig)
	assert.Empty(t, source.Run("get", "clusters,clusterclasses,machines", "-o", "name"))

	target.Condition("PlacementSettled")
	after := target.Settled()
	assert.Equal(t, before.Names(), after.Names())
	assert.Equal(t, before.Cluster.Spec.Topology, after.Cluster.Spec.Topology)
	assert.Equal(t, "dev-slow", after.Cluster.Spec.Topology.ClassRef.Name)
	for entry, md := range before.Deployments {
		assert.Equal(t, md.Spec, after.Deployments[entry].Spec)
	}
	assert.Contains(t, target.CLI("status"), "c is evacuated, with its workers kept")
}

func TestAMoveLeavesARolloutThatAwaitsApprovalAsItIs(t *testing.T) {
	scene.Extra(t, "it starts two management clusters")
	const asks = "Waiting: the rollout needs approval to go on from a to b"
	from, to := start(t, local.Options{}), start(t, local.Options{})
	source, target := scene.In(t, from, "moved"), scene.In(t, to, "moved")
	source.ApplyClass(source.ImageClass("11ms"))
	source.Apply(scene.Gated("approval: Manual", "").String())
	source.Expect(scene.GatedLayout)
	source.ApplyClass(source.ImageClass("12ms"))
	source.Status(asks)
	before := source.State()

	require.NoError(t, from.InstallInventory(t.Context()))
	require.NoError(t, to.InstallInventory(t.Context()))
	shell(t, from, "clusterctl move --namespace moved --to-kubeconfig "+to.Kubeconfig)
	target.Run("wait", "--for=condition=Available", "--timeout=4m", "machines,machinedeployments", "--all")
	target.Event("c", "the rollout needs approval to go on from a to b")
	assert.Equal(t, before.Names(), target.Rerendered("dev").Names())
	target.Status(asks)

	target.CLI("rollout", "approve", "c")
	after := target.Replaced(before, "p-b", "q-b")
	assert.Equal(t, before.Names()["p-c"], after.Names()["p-c"])
}
