package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const nutanixMachine = `{bootType: legacy, clusterName: pe-0, imageName: ubuntu, memorySize: 4Gi, systemDiskSize: 40Gi,
	vcpuSockets: 2, vcpusPerSocket: 1, subnets: [{type: name, name: vlan-0}]}`

func stockNutanix(t *testing.T) (*scene.Scene, scene.Cluster) {
	t.Helper()
	s := scene.New(t, management)
	s.ApplyClass(s.WithFaultline(s.StockClass("nutanix", "cluster-template-clusterclass.yaml", nil), scene.Settings{
		"controlPlaneClasses": "{default: standard, classes: [{name: standard}, {name: large, machineSpec: {memorySize: 32Gi, image: {type: uuid, uuid: " + someUUID + "}}}]}",
	}))
	return s, scene.Cluster{
		Class: "nutanix-quick-start", ControlPlane: 3,
		Variables: `{name: sshKey, value: ssh-ed25519 AAAA}, {name: controlPlaneEndpoint, value: {IP: 192.0.2.10, port: 6443}},
			{name: prismCentralEndpoint, value: {address: prism.example.com, port: 9440, insecure: false, credentialSecret: prism, additionalTrustBundle: bundle}},
			{name: controlPlaneMachineDetails, value: ` + nutanixMachine + `}, {name: workerMachineDetails, value: ` + nutanixMachine + `}`,
		Workers: `{name: one, class: nutanix-quick-start-worker, replicas: 0, failureDomain: fd1},
			{name: two, class: nutanix-quick-start-worker, replicas: 0, variables: {overrides: [{name: failureDomain, value: fd2}]}}`,
	}
}

const someUUID = "00000000-0000-4000-8000-000000000001"

func nutanixBlock(n int) string {
	return fmt.Sprintf("cluster: {type: name, name: pe-%[1]d}, subnets: [{type: name, name: vlan-%[1]d}]", n)
}

func TestStockNutanixWithEmbeddedDomains(t *testing.T) {
	t.Parallel()
	s, cluster := stockNutanix(t)
	cluster.Placement = fmt.Sprintf("failureDomains: [{name: fd1, nutanix: {%s}}, {name: fd2, controlPlane: false, nodeLabels: {example.com/rack: two}, nutanix: {%s}}]",
		nutanixBlock(1), nutanixBlock(2))
	cluster.Variables += ", {name: controlPlaneClass, value: large}"
	s.Apply(cluster.String())

	r := s.Rendered()
	s.AssertPlanned(r)
	s.AssertField(r.Infrastructure, "failureDomains",
		fmt.Sprintf("[{name: fd1, controlPlane: true, %s}, {name: fd2, controlPlane: false, %s}]", nutanixBlock(1), nutanixBlock(2)))
	s.AssertField(r.Infrastructure, "controlPlaneFailureDomains", "null")
	s.AssertField(r.Machine[cp], "memorySize", "32Gi")
	s.AssertField(r.Machine[cp], "image", "{type: uuid, uuid: "+someUUID+"}")
	s.AssertField(r.Machine[cp], "cluster", "{type: name, name: pe-0}")
	s.AssertField(r.Machine["one"], "memorySize", "4Gi")
	s.AssertField(r.Machine["one"], "cluster", "{type: name, name: pe-1}")
	s.AssertField(r.Machine["two"], "subnet", "[{type: name, name: vlan-2}]")
	assert.Contains(t, fmt.Sprint(r.Bootstrap["two"].Object["spec"]), "example.com/rack=two")

	cluster.Placement = strings.Replace(cluster.Placement, "vlan-2", "vlan-22", 1)
	s.Apply(cluster.String())
	assert.Equal(t, []string{"two"}, r.Rolled(s.Rendered().State))
	s.AssertForeseen(r.State, s.State())
}

func TestStockNutanixWithReferences(t *testing.T) {
	t.Parallel()
	s, cluster := stockNutanix(t)
	cluster.Placement = "failureDomains: [{name: fd1}, {name: fd2, controlPlane: false}, {name: NutanixMetro/east}]"
	s.Apply(cluster.String())

	r := s.Rendered()
	s.AssertPlanned(r)
	s.AssertField(r.Infrastructure, "controlPlaneFailureDomains", "[{name: NutanixMetro/east}, {name: fd1}]")
	s.AssertField(r.Infrastructure, "failureDomains", "null")
	assert.Equal(t, "fd2", r.Deployments["two"].Spec.Template.Spec.FailureDomain)

	cluster.Placement = "failureDomains: [{name: fd1}, {name: fd2, nutanix: {" + nutanixBlock(2) + "}}]"
	s.Apply(cluster.String())
	assert.Contains(t, s.HookRefusal("NutanixDomain"), "a Nutanix cluster cannot hold both kinds")
}
