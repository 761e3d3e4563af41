package e2e

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestABadTemplateStopsInOneDomainAndItsRevertTouchesNoOther(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.Mode = scene.ServerSide
	s.ApplyClass(s.ImageClass("11ms"))
	s.Apply(scene.Gated("", "").String())
	before := s.Expect(scene.GatedLayout)
	journal := s.Journal()
	s.Keep(3, "p", "p-a", "p-b", "p-c")
	s.Keep(3, "q", "q-a", "q-b", "q-c")
	eject := func() (string, int) {
		return s.Plan(s.ImageClass("11ms")+"---\n"+s.Run("get", "cluster", "c", "-o", "yaml"), "--eject")
	}

	s.ApplyClass(s.ImageClass("24h"))
	assert.Regexp(t, `rollout +rolling +waiting +waiting\n`, s.Status("the rollout in a waits for the Machine c-p-a-"))
	s.Event("c", "the rollout in a waits for the Machine c-q-a-")
	_, code := eject()
	assert.Equal(t, 1, code, "a Cluster is not ejected while domains wait")

	t.Log("a pause gives up the surge, and a revert then replaces nothing")
	s.CLI("rollout", "pause", "c")
	s.Await("the surge to go", func(state *live.State) error {
		if !reflect.DeepEqual(before.Names(), state.Names()) {
			return fmt.Errorf("there are %v", state.Names())
		}
		return nil
	})
	s.ApplyClass(s.ImageClass("11ms"))
	s.Settled()
	s.CLI("rollout", "resume", "c")
	after := s.RolledOut()
	assert.Equal(t, "a", journal.Domains())
	assert.Equal(t, before.Names(), after.Names())

	t.Log("the ejected Cluster has no gate")
	s.Condition("PlacementSettled")
	ejected, code := eject()
	require.Zero(t, code, ejected)
	s.Apply(ejected)
	last := s.Await("the pauses to end", func(state *live.State) error {
		for name, md := range state.Deployments {
			if md.Spec.Paused != nil || md.Spec.Rollout.Strategy.Type != clusterv1.RollingUpdateMachineDeploymentStrategyType {
				return fmt.Errorf("%s has the strategy %s and the annotations %v", name, md.Spec.Rollout.Strategy.Type, md.Annotations)
			}
		}
		return state.Settled()
	})
	s.AssertReplaced(after, last)
}

func TestAnUpgradeWithANewTemplateReplacesEachMachineOnce(t *testing.T) {
	t.Parallel()
	s, cluster := scene.New(t, management), scene.Gated("order: [c, a]", "")
	cluster.Annotations = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation + `: "1"`
	cluster.Workers = "{name: one, class: worker, replicas: 1, failureDomain: a}, {name: two, class: worker, replicas: 1, failureDomain: b}"
	s.ApplyClass(s.ImageClass("11ms"))
	assert.Contains(t, s.Apply(cluster.String()), "hand-written MachineDeployments do not take turns")
	before := s.Settled()
	journal := s.Journal()

	s.Apply(strings.Replace(cluster.String(), "v1.34.0", "v1.34.1", 1))
	s.ApplyClass(s.ImageClass("12ms"))
	s.Replaced(before, "p-c", "q-c")
	s.Replaced(before, "p-b", "q-b", "one", "two")
	after := s.RolledOut()
	s.AssertReplaced(before, after, cp, "one", "two", "p-a", "p-b", "p-c", "q-a", "q-b", "q-c")
	assert.Equal(t, "c a b", journal.Domains())
	assert.Equal(t, 6, journal.Made())
	assert.Equal(t, "1", after.Cluster.Annotations[clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation])
	first := after.Machines["one"][0]
	assert.False(t, after.Machines["two"][0].CreationTimestamp.Before(new(conditions.Get(&first, clusterv1.MachineAvailableCondition).LastTransitionTime)),
		"the hand-written ones upgrade one after the other")
}

// Workers that fall four minor versions behind are upgraded twice, and Cluster API writes nothing to them in between.
func TestAChainedUpgradeGoesThroughTheGates(t *testing.T) {
	scene.Extra(t, "it replaces the control plane five times")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.Edit(s.DevClass(nil), "ClusterClass", func(class *unstructured.Unstructured) {
		require.NoError(t, unstructured.SetNestedStringSlice(class.Object, []string{"v1.31.0", "v1.32.0", "v1.33.0", "v1.34.0", "v1.35.0"}, "spec", "kubernetesVersions"))
	}))
	cluster := scene.Cluster{Placement: abc + "workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, b]}]"}.String()
	s.Apply(strings.Replace(cluster, "v1.34.0", "v1.31.0", 1))
	s.Expect(scene.Layout{cp: "a", "p": "a b"})
	journal := s.Journal()
	s.Keep(2, "p")
	reached := func(group, version string) *live.State {
		return s.Await(group+" to reach "+version, func(state *live.State) error {
			if machines := state.Machines[group]; len(machines) != 1 || machines[0].Spec.Version < version {
				return errors.New("it has an older Machine")
			}
			return nil
		})
	}
	s.CLI("rollout", "pause", "c")
	s.Apply(strings.Replace(cluster, "v1.34.0", "v1.35.0", 1))
	reached(cp, "v1.32.0")
	reached(cp, "v1.33.0")
	member := reached(cp, "v1.34.0").Machines[cp][0].Name

	t.Log("a member can be replaced while the next step waits for the workers")
	assert.Contains(t, s.CLI("replace", member), "with Kubernetes v1.34.0")
	s.Gone("machine/" + member)
	assert.Equal(t, "v1.34.0", reached(cp, "v1.34.0").Machines[cp][0].Spec.Version)

	s.CLI("rollout", "resume", "c")
	reached("p-b", "v1.34.0")
	reached(cp, "v1.35.0")
	reached("p-b", "v1.35.0")
	s.RolledOut()
	assert.Equal(t, "a b a b", journal.Domains())
}

func TestApprovalSoakAndPauseHoldARolloutWhileThePoolsLiveOn(t *testing.T) {
	scene.Extra(t, "the test of a restore also holds a rollout for approval")
	t.Parallel()
	const checked = "machineDeployment: {healthCheck: {checks: {unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 1}]}}}"
	s := scene.New(t, management)
	s.ApplyClass(s.ImageClass("11ms"))
	// Both Machines in c are to fail, and be remediated.
	gated := func(rollout string) string {
		cluster := scene.Gated(rollout, checked)
		cluster.Placement += ", onDomainFailure: {action: Ignore}"
		return cluster.String()
	}
	s.Apply(gated("approval: Manual"))
	before := s.Expect(scene.GatedLayout)
	assert.Contains(t, s.CLIFails("rollout", "approve", "c"), "no domain is waiting for approval")
	s.ApplyClass(s.ImageClass("12ms"))
	s.Status("Waiting: the rollout needs approval to go on from a to b")
	untouched := func(state *live.State, entries ...string) {
		t.Helper()
		for _, entry := range entries {
			assert.Empty(t, before.Gone(state)[entry], entry)
		}
	}
	available := func(entry string, n int32) *live.State {
		return s.Await(fmt.Sprint(n, " available in ", entry), func(state *live.State) error {
			if status := state.Deployments[entry].Status; ptr.Deref(status.AvailableReplicas, 0) != n || len(state.Machines[entry]) != int(n) {
				return fmt.Errorf("it has %d", ptr.Deref(status.AvailableReplicas, 0))
			}
			return nil
		})
	}

	t.Log("behind the gate, outdated Machines that are unhealthy are replaced, and a pool scales up")
	s.Kill("c")
	s.Replaced(before, "p-c", "q-c")
	s.Event("c", "having the unhealthy Machine "+before.Machines["p-c"][0].Name+" replaced")
	grown := func(rollout string) string {
		return strings.Replace(gated(rollout), "replicas: 3", "replicas: 6", 1)
	}
	s.Apply(grown("approval: Manual, soakSeconds: 3600"))
	available("p-c", 2)
	grownState := available("p-b", 2)
	untouched(grownState, "p-b", "q-b")
	for _, entry := range []string{"p-b", "p-c", "q-c"} {
		for _, m := range grownState.Machines[entry] {
			assert.Equal(t, before.Machines[entry][0].Labels[clusterv1.MachineSetNameLabel], m.Labels[clusterv1.MachineSetNameLabel], "%s has the template that its entry runs", m.Name)
		}
	}

	t.Log("an approval does not end the soak, and the end of the soak does not end a pause")
	assert.Contains(t, s.CLI("rollout", "approve", "c"), "Approved a. The rollout goes on to b when the soak is over.")
	assert.Regexp(t, `rollout +soaking +waiting +waiting\n`, s.Status("a soaks until"))
	s.CLI("rollout", "pause", "c")
	s.Apply(grown("approval: Manual, soakSeconds: 1"))
	s.Event("c", "the rollout is paused")
	untouched(s.Rerendered("dev"), "p-b", "q-b")
	assert.NotContains(t, s.Status("Waiting: the rollout is paused"), "rolling")

	s.CLI("rollout", "resume", "c")
	s.Replaced(before, "p-b", "q-b")
	s.Status("Waiting: the rollout needs approval to go on from b to c")
}
