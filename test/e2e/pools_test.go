package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

const abc = "failureDomains: [{name: a}, {name: b, controlPlane: false}, {name: c, controlPlane: false}], "

func pools(list string) scene.Cluster {
	return scene.Cluster{Placement: abc + "workerPools: [" + list + "]"}
}

func TestAPoolChangesOnlyTheMachinesThatItMust(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(pools("{name: p, class: worker, replicas: 3, failureDomains: [a, b]}").String())
	state := s.Expect(scene.Layout{cp: "a", "p": "a b b"})
	step := func(pool, layout string, gone map[string]int) {
		t.Helper()
		s.Apply(pools("{name: p, class: worker, " + pool + "}").String())
		after := s.Expect(scene.Layout{cp: "a", "p": layout})
		s.AssertGone(state, after, gone)
		s.AssertForeseen(state, after)
		state = after
	}
	step("replicas: 4, failureDomains: [a, b]", "a a b b", map[string]int{})
	step("replicas: 4", "a b b c", map[string]int{"p-a": 1})
	step("replicas: 4, failureDomains: [c, b]", "b b c c", map[string]int{"p-a": 1})
}

func TestApplyingAgainAndLeavingKeepEveryMachine(t *testing.T) {
	t.Parallel()
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		cluster := pools(`{name: p, class: worker, replicas: 2, failureDomains: [a, b], machineDeployment: {metadata: {labels: {team: x}}, deletion: {nodeDrainTimeoutSeconds: 5}}},
			{name: auto, class: worker, autoscaling: {min: 1, max: 3}, failureDomains: [c]}`)
		s.ApplyClass(s.Example("dev/clusterclass.yaml"))
		s.Apply(cluster.String())
		state := s.Expect(scene.Layout{cp: "a", "p": "a b", "auto": "c"})
		s.Run("scale", "machinedeployment", state.Deployments["auto-c"].Name, "--replicas=2")
		state = s.Expect(scene.Layout{cp: "a", "p": "a b", "auto": "c c"})

		t.Log("the default class changes, and the manifest, which names none, is applied again")
		s.ApplyClass(strings.Replace(s.Example("dev/clusterclass.yaml"), "default: standard", "default: large", 1))
		s.Apply(cluster.String())
		// kubectl reads the Cluster twice, and the status can change in between.
		s.Until("kubectl diff to find nothing", func(context.Context) error {
			if diff, _, err := s.Try(cluster.String(), append(strings.Fields(strings.Replace(string(s.Mode), "apply", "diff", 1)), "-f", "-")...); err != nil {
				return fmt.Errorf("%w\n%s", err, diff)
			}
			return nil
		})
		if s.Mode == scene.ClientSide {
			s.Replace(cluster)
			s.Apply(cluster.String())
		}
		s.Rerendered("dev")
		after := s.Settled()
		assert.Equal(t, state.Cluster.Spec, after.Cluster.Spec)
		s.AssertReplaced(state, after)
		s.AssertForeseen(state, after)

		t.Log("an edit to a generated entry, and a rename")
		_, message, _ := s.Try("", "patch", "cluster", "c", "--type=json", "-p", `[{"op": "add", "path": "/spec/topology/workers/machineDeployments/1/replicas", "value": 5}]`)
		assert.Contains(t, message, "edit spec.topology.variables[placement].value.workerPools[p].replicas instead [GeneratedEntry]")
		assert.Contains(t, s.Refused(strings.Replace(cluster.String(), "name: p,", "name: q,", 1)), "[PoolRenamed]")

		t.Log("the pools are dropped and their entries written by hand")
		after = s.Change(after, scene.Cluster{Placement: abc, Workers: `{name: p-a, class: worker, replicas: 1, failureDomain: a},
			{name: p-b, class: worker, replicas: 1, failureDomain: b}, {name: auto-c, class: worker, replicas: 2, failureDomain: c}`})
		for _, e := range after.Cluster.Spec.Topology.Workers.MachineDeployments {
			assert.NotContains(t, e.Metadata.Labels, "capi-faultline.github.io/pool")
		}
	})
}

func TestAClusterMayComeBeforeItsClass(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	cluster := pools("{name: p, class: worker, replicas: 0}")
	cluster.Workers = "{name: md, class: worker, replicas: 0}"
	s.Apply(cluster.String())
	assert.Len(t, s.State().Cluster.Spec.Topology.Workers.MachineDeployments, 1)
	s.ApplyClass(s.DevClass(nil))
	assert.ElementsMatch(t, []string{"md", "p-a", "p-b", "p-c"}, slices.Collect(maps.Keys(s.Rendered().Deployments)))

	t.Log("a change to the ClusterClass reaches the Cluster")
	s.ApplyClass(strings.Replace(s.DevClass(nil), "class: worker\n", "class: worker\n      failureDomain: b\n", 1))
	s.Await("the class's domain to be marked", func(state *live.State) error {
		if md := state.Deployments["md"]; md.Annotations["capi-faultline.github.io/failure-domain"] != "b" {
			return fmt.Errorf("the annotations are %v", md.Annotations)
		}
		return nil
	})
}

func TestClusterClassesAreValidated(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	class := s.Example("dev/clusterclass.yaml")
	assert.Contains(t, s.Refused(strings.Replace(class, "default: standard", "default: standrad", 1)), `did you mean "standard"?`)
	s.ApplyClass(class)
	s.Apply(scene.Cluster{Variables: "{name: controlPlaneClass, value: large}"}.String())
	assert.Contains(t, s.Refused(strings.Replace(class, "- name: large", "- name: huge", 1)), "is used by "+s.Namespace+"/c")
	assert.Contains(t, s.Refused(s.PlainDevClass()), "[ClassInUse]")
}
