package e2e

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// awaitMachines waits until a Cluster has just these Machines, and Cluster API counts them all as available.
func awaitMachines(s *scene.Scene, want map[string][]string) {
	s.Await("the Machines", func(state *live.State) error {
		if !reflect.DeepEqual(want, state.Names()) {
			return fmt.Errorf("there are %v, and not %v", state.Names(), want)
		}
		for entry, md := range state.Deployments {
			if available := md.Status.AvailableReplicas; available == nil || int(*available) != len(want[entry]) {
				return fmt.Errorf("%s does not count its Machines as available", entry)
			}
		}
		return nil
	})
}

func TestARolloutThatAwaitsApprovalOutlastsARestoreAndAnEvacuation(t *testing.T) {
	t.Parallel()
	const asks = "Waiting: the rollout needs approval to go on from a to b"
	s := scene.New(t, management)
	s.ApplyClass(s.ImageClass("11ms"))
	s.Apply(scene.Cluster{Placement: abc + `rollout: {approval: Manual}, workerPools: [{name: p, class: worker, replicas: 3, perDomain: [{name: c, weight: 150}]},
		{name: own, class: worker, replicas: 1, failureDomains: [c], machineDeployment: {rollout: {strategy: {type: OnDelete}}}}]`}.String())
	s.Expect(scene.Layout{cp: "a", "p": "a b c", "own": "c"})
	s.ApplyClass(s.ImageClass("12ms"))
	s.Status(asks)
	before, journal := s.State(), s.Journal()
	turn := func() string { return s.State().Cluster.Annotations["capi-faultline.github.io/rollout"] }
	stored := turn()

	t.Log("the MachineSets lose their status")
	s.DropStatus("machinesets")
	awaitMachines(s, before.Names())

	t.Log("the Machines lose theirs, and do not get it back for a while")
	s.Run("annotate", "machines", "-l", live.PoolLabel, clusterv1.PausedAnnotation+"=")
	s.DropStatus("machines", "machinesets", "machinedeployments")
	s.Event("c", "the state of the Machines of "+before.Deployments["p-b"].Name+" is not known")
	s.Rerendered("dev")
	s.Run("annotate", "machines", "-l", live.PoolLabel, clusterv1.PausedAnnotation+"-")
	awaitMachines(s, before.Names())
	s.Status(asks)
	assert.Equal(t, stored, turn())
	assert.Empty(t, journal.Domains(), "no Machine has come or gone")

	t.Log("an evacuation's stand-in has the template that its domain runs, and is the one that goes")
	s.CLI("evacuate", "c", "b", "--wait", "--timeout=4m")
	in := s.State().Machines["p-c"]
	require.Len(t, in, 2)
	assert.Equal(t, in[0].Labels[clusterv1.MachineSetNameLabel], in[1].Labels[clusterv1.MachineSetNameLabel])
	s.CLI("evacuate", "c", "b", "--undo", "--wait", "--timeout=4m")
	awaitMachines(s, before.Names())
	assert.Regexp(t, `rollout +done +waiting +waiting\n`, s.Status(asks))
}

func TestAnUpgradeEndsThroughAnEvacuationAndLeavesStorageToItsUser(t *testing.T) {
	scene.Extra(t, "it is slow, and the model and the other test of an upgrade cover its parts")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := scene.Cluster{Placement: `enableStorageGroups: true,
		failureDomains: [{name: a, storageGroup: 1}, {name: b, storageGroup: 2, controlPlane: false}, {name: c, storageGroup: 3, controlPlane: false}],
		workerPools: [{name: p, class: worker, replicas: 3, machineDeletion: Automatic, perDomain: [{name: c, weight: 150}]},
		{name: disks, class: worker, replicasPerDomain: 1, failureDomains: [a, c]}]`}.String()
	s.Apply(cluster)
	before := s.Expect(scene.Layout{cp: "a", "p": "a b c", "disks": "a c"})
	s.Keep(3, "p")
	s.Keep(2, "disks")

	t.Log("while a rolls, b is evacuated to c, which is still behind its gate")
	release := s.HoldDeletion(before.Machines["p-a"][0].Name)
	s.Apply(strings.Replace(cluster, "v1.34.0", "v1.34.1", 1))
	s.Status("the rollout is replacing the Machines of the MachineDeployment " + before.Deployments["p-a"].Name)
	s.CLI("evacuate", "c", "b", "--keep=false", "--wait", "--timeout=4m")
	inC := s.State().Machines["p-c"]
	require.Len(t, inC, 2)
	assert.Equal(t, []string{before.Machines["p-c"][0].Name, "v1.34.1"}, []string{inC[0].Name, inC[1].Spec.Version})
	release()
	s.Replaced(before, "p-a", "p-c")

	t.Log("the storage pool's Machines go only by name")
	first, second := before.Machines["disks-a"][0].Name, before.Machines["disks-c"][0].Name
	assert.Contains(t, s.Status("faultline replace -n "+s.Namespace+" "+second), before.Deployments["disks-a"].Name+" holds the next upgrade")
	assert.Empty(t, before.Gone(s.State())["disks-a"])
	assert.Contains(t, s.CLI("replace", first, "--wait", "--timeout=4m"), "with Kubernetes v1.34.1")
	gone := before.Gone(s.State())
	assert.Equal(t, []string{first}, gone["disks-a"])
	assert.Empty(t, gone["disks-c"])
	s.Run("annotate", "machine", second, clusterv1.DeleteMachineAnnotation+"=")
	s.Expect(scene.Layout{cp: "a", "p": "a c c", "disks": "a c"})
	s.Condition("PlacementSettled")
}

func TestAMemberAndAnAutoscaledWorkerAreReplacedByName(t *testing.T) {
	scene.Extra(t, "the model, and the tests of rebalancing and of storage, cover its parts")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{ControlPlane: 3, Placement: `failureDomains: [{name: a}, {name: b}, {name: c}],
		workerPools: [{name: p, class: worker, autoscaling: {min: 2, max: 2}, failureDomains: [a]}]`}.String())
	layout := scene.Layout{cp: "a b c", "p": "a a"}
	before := s.Expect(layout)
	s.Keep(3, cp)
	s.Keep(2, "p")
	member, worker := before.Machines[cp][0].Name, before.Machines["p-a"][0].Name
	s.CLI("replace", worker, "--wait", "--timeout=4m")
	s.CLI("replace", member, "--wait", "--timeout=4m")
	assert.Equal(t, map[string][]string{cp: {member}, "p-a": {worker}}, before.Gone(s.Expect(layout)))
	s.Unmarked()
}
