package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// TestTheGuides types the commands of the manual's guides, in the order of one Cluster's life.
func TestTheGuides(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management).Of("demo")
	term, class := s.Terminal(), s.DevClass(nil)
	cluster := scene.Cluster{Name: s.Name, Labels: "env: prod", Workers: `{name: db-zone-a, class: worker, replicas: 1, failureDomain: zone-a},
		{name: db-zone-b, class: worker, replicas: 1, failureDomain: zone-b}, {name: db-zone-d, class: worker, replicas: 1, failureDomain: zone-d}`}
	s.ApplyClass(class)
	term.Save("clusterclass.yaml", s.Edit(class, "", func(o *unstructured.Unstructured) { o.SetNamespace(s.Namespace) }))
	s.Apply(cluster.String())
	before := s.Expect(scene.Layout{cp: "-", "db-zone-a": "zone-a", "db-zone-b": "zone-b", "db-zone-d": "zone-d"})
	s.Keep(3, "db", "db-zone-a", "db-zone-b", "db-zone-d")
	spread := scene.Layout{cp: "-", "db": "zone-a zone-b zone-d"}
	prints := func(want string) func(string) { return func(out string) { assert.Regexp(t, want, out) } }

	term.Follow(scene.Section(t, "pools.md", "Adopting running MachineDeployments"), nil)
	assert.NotRegexp(t, "controlPlaneEndpoint|controlPlaneRef|topology.cluster.x-k8s.io/owned", term.Type("cat demo.yaml"))
	s.Rerendered("dev")
	term.Follow(scene.Page(t, "concepts.md"), scene.After{"PlacementSettled": prints("condition met")})
	s.AssertReplaced(before, s.Expect(spread))

	placed := func(labels, more string) string {
		cluster.Workers, cluster.Placement = "", fmt.Sprintf(`rollout: {strategy: OneDomainAtATime, approval: Manual}, workerPools: [{name: db, class: worker, replicas: 3}],
			failureDomains: [{name: zone-a, controlPlane: false, %[1]s}, {name: zone-b, controlPlane: false, %[1]s}, %[2]s]`, labels, more)
		return cluster.String()
	}
	const labels, zoneD = "nodeLabels: {example.com/image: new}", "{name: zone-d, controlPlane: false}"
	s.Apply(placed("", zoneD))
	term.Follow(scene.Page(t, "concepts.md"), nil)
	term.Save("../main/clusters/demo.yaml", class+"---\n"+placed("", zoneD))
	term.Save("clusters/demo.yaml", class+"---\n"+placed(labels, zoneD))
	term.Follow(scene.Page(t, "plan.md"), scene.After{
		"plan -f": prints(`pool db +- +1 +1 +1\n`),
		"--from":  prints("0 created, 2 replaced, 0 deleted"),
		"--live":  prints("These Machines go: " + before.Machines["db-zone-a"][0].Name + ", " + before.Machines["db-zone-b"][0].Name + "\n"),
	})

	s.Apply(placed(labels, zoneD))
	s.Status("needs approval to go on from zone-a to zone-b")
	term.Follow(scene.Page(t, "rollouts.md"), scene.After{"--watch": prints(`rollout +- +done +waiting +done\n`), "approve": prints("Approved zone-a")})
	s.Replaced(before, "db-zone-a", "db-zone-b")
	rolled := s.RolledOut()
	s.AssertReplaced(before, rolled, "db-zone-a", "db-zone-b")

	term.Follow(scene.Section(t, "evacuation.md", "Evacuating"), scene.After{
		"--dry-run": func(string) { assert.Equal(t, spread, s.State().Layout()) },
		"--wait":    func(string) { assert.Len(t, strings.Fields(s.State().Layout()["db"]), 4) },
		"--undo":    func(string) { s.AssertReplaced(rolled, s.Expect(spread)) },
		"env=prod":  prints(s.Namespace + ` +demo +would change +1 +1 +0`),
	})

	assert.Contains(t, s.Refused(placed(labels, "")), "first give it weight: 0 and controlPlane: false")
	s.Apply(placed(labels, "{name: zone-d, controlPlane: false, weight: 0}"))
	term.Follow(scene.Section(t, "pools.md", "Removing a domain"), nil)
	before = s.Settled()
	s.Apply(placed(labels, ""))
	term.Follow(scene.Section(t, "install.md", "Leaving"), nil)
	s.Rerendered("dev")
	s.AssertReplaced(before, s.Await("the pool to be gone", func(state *live.State) error {
		if domains, has := state.Layout()["db"]; has {
			return errors.New("it has Machines in " + domains)
		}
		return state.Settled()
	}))

	s.Apply(s.Edit(s.PlainDevClass(), "ClusterClass", func(class *unstructured.Unstructured) { class.SetName("plain") }))
	s.Class("plain")
	term.Save("demo.yaml", s.Edit(term.Type("cat demo.yaml"), "Cluster", func(o *unstructured.Unstructured) {
		unstructured.RemoveNestedField(o.Object, "spec", "topology", "variables")
		require.NoError(t, unstructured.SetNestedField(o.Object, "plain", "spec", "topology", "classRef", "name"))
	}))
	forEachCluster, _, _ := strings.Cut(scene.Section(t, "install.md", "Uninstalling"), "With Helm:")
	term.Follow(forEachCluster, scene.After{"--live": prints("0 created, 3 replaced, 0 deleted")})
}
