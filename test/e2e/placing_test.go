package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func withSettings(pairs string) string {
	return scene.Cluster{ControlPlane: 3, Placement: scene.MemberSettings(pairs)}.String()
}

// assertMembersGone asserts in which domains the control plane has lost a Machine.
func assertMembersGone(t *testing.T, before, after *live.State, domains ...string) {
	t.Helper()
	var gone []string
	for _, m := range before.Machines[cp] {
		if slices.Contains(before.Gone(after)[cp], m.Name) {
			gone = append(gone, m.Spec.FailureDomain)
		}
	}
	assert.ElementsMatch(t, domains, gone)
}

func TestEachMemberHasItsDomainsSettings(t *testing.T) {
	scene.Extra(t, "it is slow, the simulation has the choice, and the providers' examples call the webhooks")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.BreakableDevClass())
	s.Apply(withSettings("a=11ms b=12ms c=13ms"))
	before, journal := s.ExpectMembers("a=11ms b=12ms c=13ms"), s.Journal()
	s.Keep(3, cp)

	t.Log("an edit to one domain")
	release := s.HoldSurge()
	assert.Contains(t, s.Apply(withSettings("a=11ms b=14ms c=13ms")), "the new settings replace the control plane's 1 Machine in b,")
	s.Status("which lacks the present settings of b")
	release()
	after := s.ExpectMembers("a=11ms b=14ms c=13ms")
	assertMembersGone(t, before, after, "b")
	s.AssertForeseen(before, after)

	t.Log("an evacuation while the provider still publishes the domain")
	s.Apply(withSettings("a=11ms b=14ms c=13ms d=15ms"))
	s.Run("wait", "cluster/c", "--timeout=2m", "--for=jsonpath={.status.failureDomains[-1].name}=d")
	s.Run("annotate", "devcluster", "--all", local.FrozenAnnotation+"=")
	s.CLI("evacuate", "c", "a")
	before, after = after, s.ExpectMembers("b=14ms c=13ms d=15ms")
	assertMembersGone(t, before, after, "a")
	assert.Equal(t, "a true", s.Run("get", "cluster/c", "-o", "jsonpath={.status.failureDomains[0]['name', 'controlPlane']}"))
	assert.NotContains(t, s.CLI("status"), "still offers")
	assert.Equal(t, 2, journal.MembersMade())
}

func TestAPlacedControlPlaneKeepsOneMemberInEachDomain(t *testing.T) {
	scene.Extra(t, "it is slow, and the simulation has these cases")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.BreakableDevClass())
	s.Apply(withSettings("a b c"))
	before := s.ExpectMembers("a=10ms b=10ms c=10ms")

	t.Log("settings are added, of which a's member has its own from the template")
	const pairs = "a=10ms b=12ms"
	assert.Contains(t, s.Apply(withSettings(pairs+" c")), "1 Machine in b,")
	after := s.ExpectMembers(pairs + " c=10ms")
	assertMembersGone(t, before, after, "b")

	t.Log("an upgrade, while the provider also publishes a domain that is not the control plane's")
	s.Run("annotate", "devcluster", "--all", local.FrozenAnnotation+"=")
	s.Run("patch", "devcluster", s.State().Cluster.Spec.InfrastructureRef.Name, "--subresource=status", "--type=json", "-p",
		`[{"op": "add", "path": "/status/failureDomains/-", "value": {"name": "other", "controlPlane": true}}]`)
	s.Run("wait", "cluster/c", "--timeout=2m", "--for=jsonpath={.status.failureDomains[-1].name}=other")
	journal := s.Journal()
	s.Apply(strings.Replace(withSettings(pairs+" c"), "v1.34.0", "v1.34.1", 1))
	before = s.Await("the upgrade", func(state *live.State) error {
		if layout := state.Layout()[cp]; !strings.Contains(layout, "a") || !strings.Contains(layout, "b") || !strings.Contains(layout, "c") {
			t.Errorf("the members are in %s", layout)
		}
		if gone := after.Gone(state)[cp]; len(gone) < 3 {
			return fmt.Errorf("only %v have gone", gone)
		}
		return state.Settled()
	})
	assert.Equal(t, 3, journal.MembersMade())

	t.Log("a remediation")
	failed := before.Machines[cp][1]
	s.Apply(`---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineHealthCheck, metadata: {name: members}, spec: {clusterName: c, selector: {matchLabels: {cluster.x-k8s.io/control-plane: ""}}}}`)
	s.Run("annotate", "machine", failed.Name, "cluster.x-k8s.io/remediate-machine=")
	s.Gone("machine/" + failed.Name)
	assertMembersGone(t, before, s.ExpectMembers(pairs+" c=10ms"), failed.Spec.FailureDomain)
	assert.Equal(t, 4, journal.MembersMade())
}

// RKE2's controller does not run: the test plays it, on its real CRD, beside the real topology controller.
func TestRKE2GetsOneReplicaMoreUntilTheSuccessorIsAvailable(t *testing.T) {
	scene.Extra(t, "the simulation has the lever")
	t.Parallel()
	s := scene.New(t, management)
	s.InstallCRDs("rke2")
	ref := map[string]any{"apiVersion": "controlplane.cluster.x-k8s.io/v1beta2", "kind": "RKE2ControlPlaneTemplate", "name": "rke2"}
	s.ApplyClass(`---
{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlaneTemplate, metadata: {name: rke2}, spec: {template: {spec: {rolloutStrategy: {type: RollingUpdate}}}}}
---
` +
		s.Edit(s.BreakableDevClass(), "ClusterClass", func(class *unstructured.Unstructured) {
			class.Object["spec"].(map[string]any)["controlPlane"].(map[string]any)["templateRef"] = ref
		}))
	manifest := func(pairs string) string { return strings.Replace(withSettings(pairs), "v1.34.0", "v1.34.0+rke2r1", 1) }
	s.Apply(manifest("a b c d=15ms"))
	s.Await("the control plane", (*live.State).Rendered)
	name := s.State().Cluster.Spec.ControlPlaneRef.Name
	get := func(path string) string { return s.Run("get", "rke2controlplane", name, "-o", "jsonpath={"+path+"}") }
	observe := func(replicas string) {
		t.Helper()
		s.Run("wait", "rke2controlplane/"+name, "--timeout=2m", "--for=jsonpath={.spec.replicas}="+replicas)
		s.Run("patch", "rke2controlplane", name, "--subresource=status", "--type=merge", "-p",
			fmt.Sprintf(`{"status": {"observedGeneration": %s, "upToDateReplicas": %s}}`, get(".metadata.generation"), replicas))
	}
	for _, domain := range []string{"a", "b", "c"} {
		s.StandInMember("member-"+domain, domain, "DevMachine", true)
	}
	observe("3")

	s.CLI("evacuate", "c", "c")
	observe("4")
	s.Apply(manifest("a b c d=15ms"))
	assert.Equal(t, "4", s.Run("get", "cluster/c", "-o", "jsonpath={.spec.topology.controlPlane.replicas}"), "after applying again")

	t.Log("RKE2 gives its infrastructure machine no label of the control plane's")
	s.Apply(fmt.Sprintf(`---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachine, spec: {backend: {inMemory: {}}}, metadata: {name: successor, labels: {cluster.x-k8s.io/cluster-name: c},
  ownerReferences: [{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RKE2ControlPlane, name: %s, uid: %s}]}}`, name, get(".metadata.uid")))
	assert.Equal(t, "15ms", s.Run("get", "devmachine/successor", "-o", "jsonpath={.spec.backend.inMemory.vm.provisioning.startupDuration}"))
	s.Run("delete", "devmachine/successor", "--wait=false")

	s.StandInMember("failing", "a", "DevMachine", false)
	s.Status("replacing the Machine member-c")
	assert.Contains(t, get(".metadata.annotations"), "Surging")
	s.RemoveStandIn("failing")
	s.Apply(manifest("a b c d"))
	s.StandInMember("member-d", "d", "DevMachine", true)
	observe("3")
	assert.Equal(t, "member-c", s.Run("get", "machines", "-o", `jsonpath={.items[?(@.metadata.annotations.cluster\.x-k8s\.io/delete-machine)].metadata.name}`))
	s.RemoveStandIn("member-c")
	s.Until("the marks to go", func(context.Context) error {
		if marks := get(".metadata.annotations") + s.Run("get", "cluster/c", "-o", "jsonpath={.metadata.annotations}"); strings.Contains(marks, "replacing") || strings.Contains(marks, "own-control") {
			return fmt.Errorf("there are %s", marks)
		}
		return nil
	})
	assert.Equal(t, "3", get(".spec.replicas"))
}
