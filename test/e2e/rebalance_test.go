package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const three = "failureDomains: [{name: a}, {name: b}, {name: c}], "

func TestAControlPlaneWithNoDomainsIsSpread(t *testing.T) {
	scene.Extra(t, "TestMakeDemo spreads one too")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{ControlPlane: 3}.String())
	before := s.Expect(scene.Layout{cp: "- - -"})
	s.Keep(3, cp)
	assert.Contains(t, s.Apply(scene.Cluster{ControlPlane: 3, Placement: three}.String()), "replaces 3 of its 3 Machines")
	s.AssertForeseen(before, s.Expect(scene.Layout{cp: "a b c"}))
	s.Event("c", "spread the control plane over a, b, c")
	s.Unmarked()
}

func TestOnlyTheMisplacedMemberIsReplaced(t *testing.T) {
	scene.Extra(t, "TestMakeDemo and the test of restarts rebalance a control plane too")
	t.Parallel()
	s := scene.New(t, management)
	hide := func(domain string, hidden bool, want string) {
		require.NoError(t, s.HideDomain(t.Context(), s.Key(), domain, hidden))
		s.Run("wait", "cluster/c", "--timeout=2m", fmt.Sprintf("--for=jsonpath={.status.failureDomains[-1].name}=%s", want))
	}
	s.ApplyClass(s.DevClass(nil))
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}]"}.String())
	s.Expect(scene.Layout{cp: "a"})
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}, {name: b}]"}.String())
	s.Run("wait", "cluster/c", "--timeout=2m", "--for=jsonpath={.status.failureDomains[-1].name}=b")
	s.Apply(scene.Cluster{ControlPlane: 3, Placement: "failureDomains: [{name: a}, {name: b}]"}.String())
	if third := s.Settled().Machines[cp][2]; third.Spec.FailureDomain == "b" { // that is left to chance
		hide("b", true, "a")
		s.Run("delete", "machine", third.Name)
		s.Expect(scene.Layout{cp: "a a b"})
	}

	t.Log("c is declared, but b is out of the status")
	hide("b", true, "a")
	before := s.Expect(scene.Layout{cp: "a a b"})
	assert.Contains(t, s.Apply(scene.Cluster{ControlPlane: 3, Placement: three}.String()), "replaces 1 of its 3 Machines")
	s.Event("c", "once the provider's status.failureDomains agrees; it has a, c")
	s.AssertReplaced(before, s.State())
	hide("b", false, "c")
	after := s.Expect(scene.Layout{cp: "a b c"})
	s.AssertGone(before, after, map[string]int{cp: 1})

	t.Log("the list is reordered, and the status flickers")
	s.Apply(scene.Cluster{ControlPlane: 3, Placement: "failureDomains: [{name: c}, {name: a}, {name: b}]"}.String())
	hide("c", true, "b")
	s.Rerendered("dev")
	hide("c", false, "c")
	s.Rerendered("dev")
	s.AssertReplaced(after, s.Settled())
}

func TestAReplacementWaitsWhileAHookHoldsAnUpgrade(t *testing.T) {
	scene.Extra(t, "the simulation has the pending upgrade")
	t.Parallel()
	s := scene.New(t, management)
	cluster := scene.Cluster{Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}]", Annotations: clusterv1.BeforeClusterUpgradeHookAnnotationPrefix + "/test: held"}
	s.ApplyClass(s.DevClass(nil))
	s.Apply(cluster.String())
	old := s.Expect(scene.Layout{cp: "a"}).Machines[cp][0].Name
	s.Apply(strings.Replace(cluster.String(), "v1.34.0", "v1.34.1", 1))
	s.Condition("TopologyReconciled=false")

	s.CLI("replace", old)
	s.Status("Cluster API has handed it the new version")
	assert.True(t, s.State().ControlPlane.Spec.Rollout.After.IsZero())

	s.Run("annotate", "cluster/"+s.Name, clusterv1.BeforeClusterUpgradeHookAnnotationPrefix+"/test-")
	s.Gone("machine/" + old)
	s.Unmarked()
	members := s.State().Machines[cp]
	require.Len(t, members, 1)
	assert.Equal(t, "v1.34.1", members[0].Spec.Version)
}
