package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestAnEvacuationKeepsEveryPoolAtItsSize(t *testing.T) {
	t.Parallel()
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		s.ExtraUnder(scene.ClientSide)
		const pools = "workerPools: [{name: p, class: worker, replicas: 2}, {name: auto, class: worker, autoscaling: {min: 0, max: 6}}]"
		cluster := scene.Cluster{Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}], " + pools}
		s.ApplyClass(s.DevClass(nil))
		s.Apply(cluster.String())
		s.Run("scale", "machinedeployment", s.Rendered().Deployments["auto-b"].Name, "--replicas=2")
		before := s.Expect(scene.Layout{cp: "a", "p": "a b", "auto": "b b"})
		s.Keep(2, "p")
		s.Keep(2, "auto")
		assert.Contains(t, s.CLIFails("evacuate", "c", "a"), "[LastDomain]")
		assert.Regexp(t, `pool auto +0 -> 2 +2 kept\n`, s.CLI("evacuate", "c", "b", "--dry-run"))
		assert.Equal(t, before.Cluster.Generation, s.State().Cluster.Generation)

		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		watched := make(chan string, 1)
		go func() {
			out, _, _ := s.Command(ctx, "", "status", "c", "-n", s.Namespace, "--watch")
			watched <- out
		}()
		releases := []func(){s.Hold("p-a"), s.Hold("auto-a")}
		s.CLI("evacuate", "c", "b", "--keep=false")
		s.Event("c", "the pool p keeps p-b until it has 2 in a available")
		s.Apply(cluster.String())
		s.AssertGone(before, s.Rerendered("dev"), map[string]int{})
		for _, release := range releases {
			release()
		}
		s.AssertGone(before, s.Expect(scene.Layout{cp: "a", "p": "a a", "auto": "a a"}), map[string]int{"p-b": 1, "auto-b": 2})

		s.CLI("evacuate", "c", "b", "--undo")
		s.Expect(scene.Layout{cp: "a", "p": "a b", "auto": "a a"})
		cluster.Placement = "failureDomains: [{name: a}], " + pools
		assert.Contains(t, s.Refused(cluster.String()), "[DomainInUse]")
		s.CLI("evacuate", "c", "b", "--keep=false")
		s.Expect(scene.Layout{cp: "a", "p": "a a", "auto": "a a"})
		s.Apply(cluster.String())
		s.Status("b is no longer declared")
		stop()
		assert.Regexp(t, `(?s)pool p +1/2 +1/0\n.*pool p +2/2 +-\n`, <-watched)
	})
}

func TestAPoolReplacesAnEntryAndThenAnotherPool(t *testing.T) {
	t.Parallel()
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		s.ExtraUnder(scene.ClientSide)
		s.ApplyClass(s.DevClass(nil))
		s.Apply(scene.Cluster{Placement: abc, Workers: "{name: old, class: worker, replicas: 2}"}.String())
		before := s.Expect(scene.Layout{cp: "a", "old": "- -"})
		s.Keep(2, "old", "p", "q")

		t.Log("the new pool's Machines cannot become available yet")
		const p = "{name: p, class: worker, replicas: 2, failureDomains: [a, b], replaces: old, machineDeployment: {minReadySeconds: %d}}"
		for range 2 {
			s.Apply(pools(fmt.Sprintf(p, 3600)).String())
			s.AssertGone(before, s.Rerendered("dev"), map[string]int{})
		}
		s.Apply(pools(fmt.Sprintf(p, 0)).String())
		s.Expect(scene.Layout{cp: "a", "p": "a b"})
		s.Apply(pools("{name: q, class: worker, autoscaling: {min: 1, max: 4}, failureDomains: [c], replaces: p}").String())
		s.Expect(scene.Layout{cp: "a", "q": "c c"})
	})
}

func TestAnEvacuationSaysThatItWaitsForADeferredUpgrade(t *testing.T) {
	scene.Extra(t, "TestADomainDiesWhileItHasTheUpgradesTurn evacuates during an upgrade too")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := pools(`{name: p, class: worker, replicas: 2, failureDomains: [a, b], machineDeployment: {metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ""}}}}`).String()
	s.Apply(cluster)
	s.Expect(scene.Layout{cp: "a", "p": "a b"})
	s.Apply(strings.Replace(cluster, "v1.34.0", "v1.34.1", 1))
	s.Run("wait", "cluster/c", "--timeout=4m", `--for=jsonpath={.status.conditions[?(@.type=="TopologyReconciled")].status}=False`)
	s.CLI("evacuate", "c", "b", "--keep=false")
	s.Status("makes no Machine while its upgrade is deferred or held")
	s.Await("the deferred MachineDeployment to be scaled up", func(state *live.State) error {
		if md := state.Deployments["p-a"]; *md.Spec.Replicas != 2 || md.Spec.Template.Spec.Version != "v1.34.0" {
			return fmt.Errorf("it has %d replicas of %s", *md.Spec.Replicas, md.Spec.Template.Spec.Version)
		}
		return nil
	})
	s.Keep(2, "p")
	s.Apply(strings.NewReplacer("v1.34.0", "v1.34.1", "topology.cluster.x-k8s.io/defer-upgrade", "example.com/note").Replace(cluster))
	s.Expect(scene.Layout{cp: "a", "p": "a a"})
}
