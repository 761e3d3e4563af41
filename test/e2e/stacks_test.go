package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestProxmoxExample(t *testing.T) {
	t.Parallel()
	scene.New(t, management).InstallCRDs("proxmox")
	s := applyExample(t, "proxmox", "proxmox")
	s.AssertField(s.Rendered().Machine["general-rack-2"], "allowedNodes", "[pve-2]")
	assert.NotContains(t, s.CLI("status"), "Warning")
	domain, member := s.FirstMember()
	assert.Equal(t, "rack-1", domain)
	s.AssertField(member, "allowedNodes", "[pve-1]")

	const unplaced = "the pool general uses ProxmoxMachineTemplate, which ignores failure domains, so its machines for rack-2 may be anywhere"
	assert.Contains(t, s.Apply(strings.Replace(s.Example("proxmox/cluster.yaml"), ", machineSpec: {allowedNodes: [pve-2]}", "", 1)), unplaced)
	assert.Contains(t, s.CLI("status"), unplaced)
}

func TestScalewayExample(t *testing.T) {
	t.Parallel()
	scene.New(t, management).InstallCRDs("scaleway")
	s := applyExample(t, "scaleway", "scaleway")
	r := s.Rendered()
	s.AssertField(r.Infrastructure, "failureDomains", "[fr-par-1, fr-par-2, fr-par-3]")
	s.AssertField(r.Machine["general-fr-par-3"], "commercialType", "POP2-2C-8G")
	s.AssertField(r.Machine["large-fr-par-3"], "commercialType", "PRO2-S")

	t.Log("a field that the CRD lacks")
	s.ApplyClass(strings.Replace(s.Example("scaleway/clusterclass.yaml"), "Fields: commercialType", "Fields: commercialType,image", 1))
	assert.Contains(t, s.Apply(strings.Replace(s.Example("scaleway/cluster.yaml"), "{commercialType: POP2-2C-8G}", "{image: {nam: x}}", 1)),
		"the machineSpec of fr-par-3 reaches ScalewayMachineTemplate, which has no field image.nam")
}

func TestRKE2OnMetal3Example(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"metal3", "rke2"} {
		scene.New(t, management).InstallCRDs(provider)
	}
	s := applyExample(t, "rke2", "rke2")
	r := s.Rendered()
	s.AssertField(r.Infrastructure, "failureDomains", "[{name: rack-1, controlPlane: true}, {name: rack-2, controlPlane: true}, {name: rack-3, controlPlane: true}]")
	s.AssertField(r.Bootstrap["general-rack-2"], "agentConfig.nodeLabels", "[example.com/team=web, topology.kubernetes.io/zone=rack-2]")
}

func TestLabelsReachOtherBootstrapProviders(t *testing.T) {
	t.Parallel()
	for provider, p := range map[string]struct{ version, kind, spec, field, want string }{
		"k3s": {"v1beta2", "KThreesConfigTemplate", "{agentConfig: {nodeLabels: [team=web]}}", "agentConfig.nodeLabels", "[team=web, rack=r1]"},
		"k0s": {"v1beta2", "K0sWorkerConfigTemplate", "{args: [--labels=team=web]}", "args", "[--labels=team=web, --labels=rack=r1]"},
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := scene.New(t, management)
			s.InstallCRDs(provider)
			ref := map[string]any{"apiVersion": "bootstrap.cluster.x-k8s.io/" + p.version, "kind": p.kind, "name": "agent"}
			s.ApplyClass(fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: agent}, spec: {template: {spec: %s}}}\n---\n", ref["apiVersion"], p.kind, p.spec) +
				s.Edit(s.DevClass(nil), "ClusterClass", func(class *unstructured.Unstructured) {
					workers, _, _ := unstructured.NestedFieldNoCopy(class.Object, "spec", "workers", "machineDeployments")
					workers.([]any)[0].(map[string]any)["bootstrap"] = map[string]any{"templateRef": ref}
				}))
			s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a, nodeLabels: {rack: r1}}], workerPools: [{name: p, class: worker, replicas: 0}]"}.String())
			s.AssertField(s.Rendered().Bootstrap["p-a"], p.field, p.want)
		})
	}
}

// Cluster API v1.12 prunes an entry's rollout.after. Later ones keep it.
func TestAFieldThatClusterAPILacksCausesNoWrites(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	warnings := s.Apply(pools(`{name: p, class: worker, replicas: 1, failureDomains: [a], machineDeployment: {rollout: {after: "2020-01-01T00:00:00Z"}}}`).String())
	s.Condition("PlacementSettled")
	pruned := s.State().Cluster.Spec.Topology.Workers.MachineDeployments[0].Rollout.After.IsZero()
	assert.Equal(t, pruned, strings.Contains(warnings, "this Cluster API has no rollout.after on an entry"), warnings)
	assert.NotContains(t, s.CLI("status"), "yet to be brought up to date")
}

func TestAClassOfAnotherKindMayComeBeforeItsClusterClass(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management).Of("hetzner-baremetal")
	s.InstallCRDs("hetzner")
	manifest, byName := s.Example("hetzner/cluster-baremetal.yaml"), s.Of("by-name")
	warning := s.Apply(manifest)
	derived := regexp.MustCompile(`then delete this Cluster and apply it again, or set classRef.name to ([a-z-]+),`).FindStringSubmatch(warning)
	require.NotNil(t, derived, warning)
	s.Apply(s.Edit(manifest, "Cluster", func(cluster *unstructured.Unstructured) {
		cluster.SetName(byName.Name)
		require.NoError(t, unstructured.SetNestedField(cluster.Object, derived[1], "spec", "topology", "classRef", "name"))
	}))
	s.ApplyClass(s.Example("hetzner/clusterclass.yaml"))
	assert.Equal(t, "HetznerBareMetalMachineTemplate", byName.Rendered().Machine[cp].GetKind())

	assert.Contains(t, s.HookRefusal("NotRouted"), "delete the Cluster and apply it again")
	s.Run("delete", "cluster", s.Name)
	s.Apply(manifest)
	assert.Equal(t, "HetznerBareMetalMachineTemplate", s.Rendered().Machine[cp].GetKind())
}
