package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func TestUnknownProviderKeepsItsTemplates(t *testing.T) {
	for name, test := range map[string]struct {
		cluster hooktest.Template
		domains string
	}{
		"every domain has the control plane": {domains: `[{name: a}, {name: b}]`},
		"no domain has the control plane":    {domains: `[{name: a, controlPlane: false}, {name: b, controlPlane: false}]`},
		"a known kind in another group": {
			cluster: hooktest.Template{APIVersion: "acme.example.com/v1", Kind: "HetznerClusterTemplate"},
			domains: `[{name: a}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t, hooktest.Topology{
				Variables: hooktest.Domains(test.domains), Cluster: test.cluster, Workers: []hooktest.Worker{{Name: "md-0", Domain: "a"}},
			}, nil)
		})
	}
}

func TestUnknownProviderCannotRestrictTheControlPlane(t *testing.T) {
	const (
		cannot = `faultline cannot choose the control plane's domains on AcmeClusterTemplate; `
		wayOut = `, and restrict them in the ClusterClass's cluster template [Unsupported]`
	)
	t.Run("by a domain", func(t *testing.T) {
		caller.AssertRefused(t, hooktest.Topology{Variables: hooktest.Domains(`[{name: a}, {name: b, controlPlane: false}]`)},
			domains+`[b].controlPlane: Invalid value: "false": `+cannot+
				`say controlPlane: false on every domain, which leaves the control plane to the ClusterClass`+wayOut)
	})
	t.Run("by a class", func(t *testing.T) {
		caller.AssertRefused(t, hooktest.Topology{
			Settings:  hooktest.Classes(`{default: large, classes: [{name: large, failureDomains: [a]}]}`),
			Variables: hooktest.Domains(`[{name: a}, {name: b}]`),
		}, `spec.topology.variables[controlPlaneClass].value: Invalid value: "large": the class is offered only in some domains, but `+
			cannot+`remove failureDomains from the class`+wayOut)
	})
}

func TestReverseFailureDomainIsRefused(t *testing.T) {
	const reverse = `.AcmeMachineTemplate.spec.template.spec.failureDomain: Invalid value: "z": this would overwrite the Machine's domain; ` +
		`remove it from the template, and place machines with placement or failureDomain [ReverseFailureDomain]`
	t.Run("in a template", func(t *testing.T) {
		caller.AssertInvalid(t, hooktest.Topology{
			Variables: hooktest.Variables{"failureDomain": "a"},
			Machine:   hooktest.AcmeMachine(`{failureDomain: z}`),
			Workers:   []hooktest.Worker{{Name: "md-0", Domain: "a"}, {Name: "md-1", Domain: "a", Machine: hooktest.AcmeMachine(`{failureDomain: ""}`)}},
		}, `spec.topology.controlPlane`+reverse, `spec.topology.workers.machineDeployments[md-0]`+reverse)
	})
	t.Run("set by a class", func(t *testing.T) {
		caller.AssertInvalid(t, hooktest.Topology{
			Settings:  hooktest.Classes(`{default: a, classes: [{name: a, machineSpec: {failureDomain: z}}]}`),
			Variables: hooktest.Domains(`[{name: a}]`),
		}, `spec.topology.controlPlane`+reverse)
	})
}

func TestClusterWithoutPlacementIsLeftAlone(t *testing.T) {
	workers := []hooktest.Worker{{Name: "marked", Domain: "anywhere"}, {Name: "unmarked", Annotations: map[string]string{}}}
	for name, topology := range map[string]hooktest.Topology{
		"a reverse failureDomain":       {Machine: hooktest.AcmeMachine(`{failureDomain: z}`)},
		"Nutanix machines with no home": {Cluster: hooktest.NutanixCluster(`{failureDomains: []}`), Machine: hooktest.NutanixMachine("")},
		"an unknown Hetzner region":     {Cluster: hetznerCluster(`{controlPlaneRegions: [fsn1]}`)},
	} {
		t.Run(name, func(t *testing.T) {
			topology.Workers = workers
			caller.AssertPatched(t, topology, nil)
		})
	}
}
