package patches_test

import (
	"strings"
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

const (
	// domains is how a message starts that is about a declared domain.
	domains = "spec.topology.variables[placement].value.failureDomains"

	uuid     = "0005f3a2-1b2c-4d5e-8f90-a1b2c3d4e5f6"
	pe1      = `cluster: {type: name, name: pe1}, subnets: [{type: name, name: vlan1}]`
	pe2      = `cluster: {type: uuid, uuid: ` + uuid + `}, subnets: [{type: name, name: vlan9}, {type: name, name: vlan2}]`
	ownPlace = `cluster: {type: name, name: own}, subnet: [{type: name, name: own}]`
)

func TestNutanixCluster(t *testing.T) {
	for name, test := range map[string]struct{ domains, template, want string }{
		"blocks are embedded, sorted, each with controlPlane": {
			domains:  `[{name: b, controlPlane: false, nutanix: {` + pe2 + `}}, {name: a, nutanix: {` + pe1 + `}}]`,
			template: `{failureDomains: [], prismCentral: {port: 9440}}`,
			want:     `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}, {name: b, controlPlane: false, ` + pe2 + `}], prismCentral: {port: 9440}}`,
		},
		"embedding removes the references": {
			domains:  `[{name: a, nutanix: {` + pe1 + `}}]`,
			template: `{controlPlaneFailureDomains: [{name: old}]}`,
			want:     `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}]}`,
		},
		"a block replaces the template's definition and keeps its other fields": {
			domains:  `[{name: a, nutanix: {` + pe2 + `}}]`,
			template: `{failureDomains: [{name: a, controlPlane: false, future: 1, ` + pe1 + `}]}`,
			want:     `{failureDomains: [{name: a, controlPlane: true, future: 1, ` + pe2 + `}]}`,
		},
		"a domain without a block keeps the template's definition": {
			domains:  `[{name: a}, {name: b, nutanix: {` + pe2 + `}}]`,
			template: `{failureDomains: [{name: a, controlPlane: false, ` + pe1 + `}]}`,
			want:     `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}, {name: b, controlPlane: true, ` + pe2 + `}]}`,
		},
		"an undeclared definition stays, without the control plane": {
			domains:  `[{name: b, nutanix: {` + pe2 + `}}]`,
			template: `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}]}`,
			want:     `{failureDomains: [{name: a, controlPlane: false, ` + pe1 + `}, {name: b, controlPlane: true, ` + pe2 + `}]}`,
		},
		"references replace the stock empty list, and leave out the workers' domains": {
			domains:  `[{name: b}, {name: w, controlPlane: false}, {name: NutanixMetro/east}]`,
			template: `{failureDomains: []}`,
			want:     `{controlPlaneFailureDomains: [{name: NutanixMetro/east}, {name: b}]}`,
		},
		"a workers' domain may be a reference beside embedded ones": {
			domains: `[{name: a, nutanix: {` + pe1 + `}}, {name: w, controlPlane: false}]`,
			want:    `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}]}`,
		},
		"with no domain of its own the control plane stays in the embedded ones": {
			domains:  `[{name: w, controlPlane: false, nutanix: {` + pe2 + `}}]`,
			template: `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}]}`,
			want:     `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}, {name: w, controlPlane: false, ` + pe2 + `}]}`,
		},
		"with no domain of its own the control plane keeps its references": {
			domains:  `[{name: w, controlPlane: false}]`,
			template: `{controlPlaneFailureDomains: [{name: a}]}`,
			want:     `{controlPlaneFailureDomains: [{name: a}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t,
				hooktest.Topology{Variables: hooktest.Domains(test.domains), Cluster: hooktest.NutanixCluster(test.template), Machine: hooktest.NutanixMachine(`{}`)},
				hooktest.Changes{hooktest.Cluster: hooktest.NutanixCluster(test.want)})
		})
	}
}

func TestNutanixWorkersGetTheirDomainAndTheControlPlaneKeepsItsTemplate(t *testing.T) {
	caller.AssertPatched(t, hooktest.Topology{
		Variables: hooktest.Domains(`[{name: a, nutanix: {` + pe1 + `}}, {name: b, nutanix: {` + pe2 + `}}, {name: ref, controlPlane: false}]`),
		Cluster:   hooktest.NutanixCluster(""),
		Machine:   hooktest.NutanixMachine(`{memorySize: 4Gi, ` + ownPlace + `}`),
		Workers: []hooktest.Worker{
			{Name: "in-a", Domain: "a", Machine: hooktest.NutanixMachine(`{memorySize: 8Gi}`)},
			{Name: "in-b", Domain: "b"},
			{Name: "by-reference", Domain: "ref"},
			{Name: "unplaced"},
		},
	}, hooktest.Changes{
		hooktest.Cluster: hooktest.NutanixCluster(`{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}, {name: b, controlPlane: true, ` + pe2 + `}]}`),
		"in-a/machine":   hooktest.NutanixMachine(`{memorySize: 8Gi, cluster: {type: name, name: pe1}, subnet: [{type: name, name: vlan1}]}`),
		"in-b/machine": hooktest.NutanixMachine(`{memorySize: 4Gi, cluster: {type: uuid, uuid: ` + uuid + `},
			subnet: [{type: name, name: vlan9}, {type: name, name: vlan2}]}`),
	})
}

func TestNutanixRefusals(t *testing.T) {
	const (
		mix = `: the control plane refers to this NutanixFailureDomain, but a is embedded, and a Nutanix cluster cannot hold both kinds; ` +
			`give every domain of the control plane a nutanix block, or make every domain a NutanixFailureDomain [NutanixDomain]`
		badName = `].nutanix: Forbidden: an embedded domain's name has at most 64 characters and does not name a metro object; ` +
			`rename the domain or remove the block [NutanixDomain]`
	)
	long := strings.Repeat("x", 65)
	for name, test := range map[string]struct{ domains, template, want string }{
		"embedded and referenced": {
			domains: `[{name: a, nutanix: {` + pe1 + `}}, {name: b}]`,
			want:    `[b]: Invalid value: "b"` + mix,
		},
		"embedded by the template and referenced": {
			domains:  `[{name: a}, {name: b}]`,
			template: `{failureDomains: [{name: a, controlPlane: true, ` + pe1 + `}]}`,
			want:     `[b]: Invalid value: "b"` + mix,
		},
		"embedded for workers while the template refers": {
			domains:  `[{name: a, controlPlane: false, nutanix: {` + pe1 + `}}]`,
			template: `{controlPlaneFailureDomains: [{name: b}]}`,
			want:     `[b]: Invalid value: "b"` + mix,
		},
		"a long name":         {domains: `[{name: ` + long + `, nutanix: {` + pe1 + `}}]`, want: `[` + long + badName},
		"a metro's name":      {domains: `[{name: NutanixMetro/east, nutanix: {` + pe1 + `}}]`, want: `[NutanixMetro/east` + badName},
		"a metro site's name": {domains: `[{name: NutanixMetroSite/east-1, nutanix: {` + pe1 + `}}]`, want: `[NutanixMetroSite/east-1` + badName},
		"an identifier with both keys": {
			domains: `[{name: a, nutanix: {cluster: {type: name, name: pe, uuid: ` + uuid + `}, subnets: [{type: name, name: v}]}}]`,
			want:    `[a].nutanix.cluster.type: Invalid value: "name": set name, and only that, beside this type [NutanixDomain]`,
		},
		"an identifier with the other key": {
			domains: `[{name: a, nutanix: {cluster: {type: name, name: pe}, subnets: [{type: uuid, name: v}]}}]`,
			want:    `[a].nutanix.subnets[0].type: Invalid value: "uuid": set uuid, and only that, beside this type [NutanixDomain]`,
		},
		"a subnet twice": {
			domains: `[{name: a, nutanix: {cluster: {type: name, name: pe}, subnets: [{type: name, name: v}, {type: name, name: v}]}}]`,
			want:    `[a].nutanix.subnets[1]: Invalid value: "v": listed twice; remove one [Duplicate]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertRefused(t,
				hooktest.Topology{Variables: hooktest.Domains(test.domains), Cluster: hooktest.NutanixCluster(test.template)}, domains+test.want)
		})
	}
}

func TestNutanixBlockIsRefusedElsewhere(t *testing.T) {
	caller.AssertRefused(t, hooktest.Topology{Variables: hooktest.Domains(`[{name: a, nutanix: {` + pe1 + `}}]`)},
		domains+`[a].nutanix: Forbidden: the ClusterClass uses AcmeClusterTemplate, not Nutanix; remove the block [Unsupported]`)
}

func TestNutanixMachinesWithNoDomainNeedClusterAndSubnet(t *testing.T) {
	const unplaced = `.NutanixMachineTemplate.spec.template.spec: Required value: these machines have no failure domain, ` +
		`so they need both cluster and subnet; give them a domain, or set both in the template [NutanixMachineUnplaced]`
	for name, machine := range map[string]string{
		"neither":         `{}`,
		"no subnet":       `{cluster: {type: name, name: pe1}}`,
		"an empty subnet": `{cluster: {type: name, name: pe1}, subnet: []}`,
		"no cluster":      `{subnet: [{type: name, name: vlan1}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertInvalid(t, hooktest.Topology{
				Variables: hooktest.Domains(`[{name: w, controlPlane: false}]`),
				Cluster:   hooktest.NutanixCluster(`{failureDomains: []}`),
				Machine:   hooktest.NutanixMachine(machine),
				Workers:   []hooktest.Worker{{Name: "placed", Domain: "w"}, {Name: "md-0"}},
			}, `spec.topology.controlPlane`+unplaced, `spec.topology.workers.machineDeployments[md-0]`+unplaced)
		})
	}
}
