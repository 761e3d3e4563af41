package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const hetznerVariables = `{name: hcloudSSHKeyName, value: [{name: platform}]}, {name: region, value: hel1},
	{name: hcloudPlacementGroups, value: [{name: spread, type: spread}]},
	{name: hcloudControlPlanePlacementGroupName, value: spread}, {name: hcloudWorkerMachinePlacementGroupName, value: spread}`

func TestStockHetzner(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.WithFaultline(s.StockClass("hetzner", "cluster-class.yaml", nil), scene.Settings{
		"controlPlaneClasses": "{default: standard, classes: [{name: standard}, {name: large, machineSpec: {type: cpx52}, failureDomains: [fsn1, hel1]}]}",
	}))
	cluster := scene.Cluster{
		Class: "quick-start", ControlPlane: 3, Variables: hetznerVariables,
		Placement: "failureDomains: [{name: nbg1}, {name: fsn1}, {name: hel1, controlPlane: false}]",
		Workers:   "{name: md, class: hcloud-worker, replicas: 0, failureDomain: hel1}",
	}
	s.Apply(cluster.String())
	r := s.Rendered()
	s.AssertPlanned(r)
	s.AssertField(r.Infrastructure, "controlPlaneRegions", "[fsn1, nbg1]")
	s.AssertField(r.Infrastructure, "controlPlaneLoadBalancer.region", "hel1")
	s.AssertField(r.Machine[cp], "type", "cx33")

	cluster.Overrides = "{name: controlPlaneClass, value: large}"
	s.Apply(cluster.String())
	s.AssertForeseen(r.State, s.Rendered().State)
	r = s.Rendered()
	s.AssertField(r.Infrastructure, "controlPlaneRegions", "[fsn1]")
	s.AssertField(r.Machine[cp], "type", "cpx52")
	s.AssertField(r.Machine["md"], "type", "cx23") // from the same template as the control plane's
}

const (
	bareMetalRef = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerBareMetalMachineTemplate, name: quick-start-baremetal-machinetemplate}"
	bareMetal    = `{default: hcloud, classes: [{name: hcloud}, {name: baremetal, machineInfrastructure: {templateRef: ` + bareMetalRef + `}, patches: [{name: hosts, definitions: [{
  selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HetznerBareMetalMachineTemplate, matchResources: {controlPlane: true}},
  jsonPatches: [{op: add, path: /spec/template/spec/hostSelector, value: {matchLabels: {role: cp}}}]}]}]}]}`
)

func TestStockHetznerWithABareMetalControlPlane(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	stock := s.StockClass("hetzner", "cluster-class.yaml", nil)
	assert.Contains(t, s.Refused(s.Edit(stock, "ClusterClass", func(class *unstructured.Unstructured) {
		machines := class.Object["spec"].(map[string]any)["controlPlane"].(map[string]any)["machineInfrastructure"].(map[string]any)
		for key := range machines {
			var ref map[string]any
			require.NoError(t, yaml.Unmarshal([]byte(bareMetalRef), &ref))
			machines[key] = ref
		}
	})), "matches neither the controlPlane ref nor the controlPlane machineInfrastructure ref")

	cloud := scene.Cluster{Class: "quick-start", Variables: hetznerVariables, Workers: "{name: md, class: hcloud-worker, replicas: 0}"}
	metal := cloud
	metal.Variables += ", {name: controlPlaneClass, value: baremetal}"
	named := func(name string) string { c := metal; c.Name = name; return c.String() }
	s.Apply(named("early"))
	s.ApplyClass(s.WithFaultline(stock, scene.Settings{"controlPlaneClasses": bareMetal}))
	s.Apply(cloud.String() + "---\n" + named("metal"))

	a, b := s.Rendered(), s.Of("metal").Rendered()
	s.Of("metal").AssertPlanned(b)
	assert.Equal(t, "HCloudMachineTemplate", a.Machine[cp].GetKind())
	assert.Equal(t, "HetznerBareMetalMachineTemplate", b.Machine[cp].GetKind())
	s.AssertField(b.Machine[cp], "hostSelector", "{matchLabels: {role: cp}}")
	assert.NotEmpty(t, b.ControlPlane.Spec.KubeadmConfigSpec.PreKubeadmCommands)
	assert.Equal(t, a.ControlPlane.Spec.KubeadmConfigSpec, b.ControlPlane.Spec.KubeadmConfigSpec)
	assert.Equal(t, a.Machine["md"].Object["spec"], b.Machine["md"].Object["spec"])
	assert.Equal(t, a.Bootstrap["md"].Object["spec"], b.Bootstrap["md"].Object["spec"])

	assert.Contains(t, s.Refused(metal.String()), "[KindChange]")
	assert.Contains(t, s.Of("early").HookRefusal("NotRouted"), "delete the Cluster and apply it again")
	assert.False(t, s.Of("early").State().Cluster.Spec.ControlPlaneRef.IsDefined())
}
