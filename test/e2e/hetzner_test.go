package e2e

import (
	"testing"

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
	s.AssertField(r.Infrastructure, "controlPlaneRegions", "[fsn1, nbg1]")
	s.AssertField(r.Infrastructure, "controlPlaneLoadBalancer.region", "hel1")
	s.AssertField(r.Machine[cp], "type", "cx33")

	cluster.Overrides = "{name: controlPlaneClass, value: large}"
	s.Apply(cluster.String())
	r = s.Rendered()
	s.AssertField(r.Infrastructure, "controlPlaneRegions", "[fsn1]")
	s.AssertField(r.Machine[cp], "type", "cpx52")
	s.AssertField(r.Machine["md"], "type", "cx23") // from the same template as the control plane's
}
