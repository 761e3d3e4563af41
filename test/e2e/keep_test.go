package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestAKeptDomainsMachinesOutliveItsOutage(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := scene.Cluster{ControlPlane: 3, Placement: three + `workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, c],
		machineDeployment: {healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 1}]}}}}]`}.String()
	s.Apply(cluster)
	before := s.Expect(scene.Layout{cp: "a b c", "p": "a c"})
	s.Condition("PlacementSettled")

	out := s.CLI("evacuate", "c", "c", "--keep", "--reason", `100% "down" $(soon)`, "--wait", "--timeout=4m")
	assert.Contains(t, out, "the control plane's Machines stay where they are, since one of them is in a domain that is evacuated with --keep: c")
	s.Event("c", `c is evacuated, with its Machines kept: 100% "down" $(soon)`)
	s.Apply(cluster)
	s.AssertGone(before, s.Expect(scene.Layout{cp: "a b c", "p": "a a c"}), map[string]int{})

	t.Log("the health check replaces a dead Machine elsewhere, and not the kept one")
	s.Kill("c")
	sick := s.State().Machines["p-a"][1]
	s.Run("annotate", "machine", sick.Name, clusterv1.RemediateMachineAnnotation+"=")
	s.Gone("machine/" + sick.Name)
	s.Await("its successor", func(state *live.State) error {
		if machines := state.Machines["p-a"]; len(machines) != 2 || !meta.IsStatusConditionTrue(machines[1].Status.Conditions, clusterv1.MachineAvailableCondition) {
			return fmt.Errorf("the layout is %v", state.Layout())
		}
		return nil
	})
	s.Condition("PlacementResilient=false")
	assert.NotContains(t, s.CLI("status", "c"), "delete machine")

	s.Revive("c")
	s.Keep(2, "p")
	s.CLI("evacuate", "c", "c", "--undo", "--wait", "--timeout=4m")
	assert.Equal(t, "a c", s.State().Layout()["p"], "the command waits for the extra Machine to go")
	after := s.Expect(scene.Layout{cp: "a b c", "p": "a c"})
	s.AssertGone(before, after, map[string]int{})
	assert.NotContains(t, after.Deployments["p-c"].Spec.Template.Annotations, clusterv1.MachineSkipRemediationAnnotation)
}
