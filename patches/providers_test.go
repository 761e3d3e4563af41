package patches_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// providerCase is a small ClusterClass of one provider, and what becomes of it in a Cluster with two domains and a worker in the first.
type providerCase struct {
	// groupPrefix comes before infrastructure.cluster.x-k8s.io.
	groupPrefix, clusterKind string
	// machineKinds are sorted. The control plane uses the first.
	machineKinds []string
	// domains are a and b unless they are set.
	domains []string

	// wantCluster is empty where faultline cannot choose the control plane's domains, and leaves the template as it is.
	cluster, wantCluster string
	// listsDomains says that the cluster's spec then names the control plane's domains.
	listsDomains bool

	// machineSpec is the first domain's.
	machine, machineSpec, wantMachine string
	// ignoreDomains are the machine kinds that only a machineSpec can place.
	ignoreDomains []string
}

const selectsAAndB = "{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}"

// A new provider adds a row.
var providerCases = []providerCase{{
	clusterKind: "AWSClusterTemplate", machineKinds: []string{"AWSMachineTemplate"}, cluster: "{region: r}",
	machine: "{ami: {eksLookupType: x}, instanceType: t}", machineSpec: "{ami: {id: i}}", wantMachine: "{ami: {id: i}, instanceType: t}",
}, {
	clusterKind: "AzureClusterTemplate", machineKinds: []string{"AzureMachineTemplate"}, domains: []string{"1", "2"},
	cluster: "{location: l}", wantCluster: "{location: l, failureDomains: {'1': {controlPlane: true}, '2': {controlPlane: true}}}",
	machine: "{image: {marketplace: {sku: s}}, vmSize: v}", machineSpec: "{image: {id: i}}", wantMachine: "{image: {id: i}, vmSize: v}",
}, {
	clusterKind: "DevClusterTemplate", machineKinds: []string{"DevMachineTemplate"}, listsDomains: true,
	cluster: "{backend: {docker: {}}}", wantCluster: "{backend: {docker: {failureDomains: [{name: a, controlPlane: true}, {name: b, controlPlane: true}]}}}",
	machine: "{backend: {docker: {preLoadImages: [p]}}}", machineSpec: "{backend: {docker: {customImage: i}}}", wantMachine: "{backend: {docker: {preLoadImages: [p], customImage: i}}}",
}, {
	clusterKind: "DockerClusterTemplate", machineKinds: []string{"DockerMachineTemplate"}, listsDomains: true,
	cluster: "{failureDomains: [{name: x}]}", wantCluster: "{failureDomains: [{name: a, controlPlane: true}, {name: b, controlPlane: true}]}",
	machine: "{preLoadImages: [p]}", machineSpec: "{customImage: i}", wantMachine: "{preLoadImages: [p], customImage: i}",
}, {
	clusterKind: "GCPClusterTemplate", machineKinds: []string{"GCPMachineTemplate"}, listsDomains: true,
	cluster: "{region: r}", wantCluster: "{region: r, failureDomains: [a, b]}",
	machine: "{instanceType: t}", machineSpec: "{subnet: s}", wantMachine: "{instanceType: t, subnet: s}",
}, {
	clusterKind: "HarvesterClusterTemplate", machineKinds: []string{"HarvesterMachineTemplate"}, cluster: "{targetNamespace: vms}",
	machine: "{cpu: 2, networks: [x]}", machineSpec: "{networks: [a]}", wantMachine: "{cpu: 2, networks: [a]}",
}, {
	clusterKind: "HetznerClusterTemplate", machineKinds: []string{"HCloudMachineTemplate", "HetznerBareMetalMachineTemplate"}, domains: []string{"fsn1", "hel1"},
	cluster: "{controlPlaneLoadBalancer: {region: nbg1}}", wantCluster: "{controlPlaneLoadBalancer: {region: nbg1}, controlPlaneRegions: [fsn1, hel1]}", listsDomains: true,
	machineSpec: "{hostSelector: {matchLabels: {site: fsn1}}}", wantMachine: "{hostSelector: {matchLabels: {site: fsn1}}}", ignoreDomains: []string{"HetznerBareMetalMachineTemplate"},
}, {
	clusterKind: "IBMPowerVSClusterTemplate", machineKinds: []string{"IBMPowerVSMachineTemplate"}, ignoreDomains: []string{"IBMPowerVSMachineTemplate"},
	machine: "{memoryGiB: 8}", machineSpec: "{serviceInstance: {id: i}}", wantMachine: "{memoryGiB: 8, serviceInstance: {id: i}}",
}, {
	clusterKind: "IBMVPCClusterTemplate", machineKinds: []string{"IBMVPCMachineTemplate"}, ignoreDomains: []string{"IBMVPCMachineTemplate"},
	machine: "{profile: p, zone: x}", machineSpec: "{zone: a}", wantMachine: "{profile: p, zone: a}",
}, {
	clusterKind: "KubevirtClusterTemplate", machineKinds: []string{"KubevirtMachineTemplate"}, ignoreDomains: []string{"KubevirtMachineTemplate"},
	machine:     "{virtualMachineTemplate: {spec: {runStrategy: Always}}}",
	machineSpec: "{virtualMachineTemplate: {spec: {template: {spec: {nodeSelector: {rack: a}}}}}}",
	wantMachine: "{virtualMachineTemplate: {spec: {runStrategy: Always, template: {spec: {nodeSelector: {rack: a}}}}}}",
}, {
	clusterKind: "LinodeClusterTemplate", machineKinds: []string{"LinodeMachineTemplate"}, ignoreDomains: []string{"LinodeMachineTemplate"},
	machine: "{type: t}", machineSpec: "{placementGroupRef: {name: a}}", wantMachine: "{type: t, placementGroupRef: {name: a}}",
}, {
	clusterKind: "LXCClusterTemplate", machineKinds: []string{"LXCMachineTemplate"}, ignoreDomains: []string{"LXCMachineTemplate"},
	machine: "{flavor: f}", machineSpec: "{target: a}", wantMachine: "{flavor: f, target: a}",
}, {
	clusterKind: "Metal3ClusterTemplate", machineKinds: []string{"Metal3MachineTemplate"}, listsDomains: true,
	wantCluster: "{failureDomains: [{name: a, controlPlane: true}, {name: b, controlPlane: true}]}",
	machine:     "{hostSelector: {matchLabels: {size: s}}}", machineSpec: "{hostSelector: {matchLabels: {rack: a}}}", wantMachine: "{hostSelector: {matchLabels: {size: s, rack: a}}}",
}, {
	clusterKind: "NutanixClusterTemplate", machineKinds: []string{"NutanixMachineTemplate"}, listsDomains: true,
	cluster: "{failureDomains: []}", wantCluster: "{controlPlaneFailureDomains: [{name: a}, {name: b}]}",
	machine: "{imageLookup: {baseOS: o}, vcpuSockets: 2}", machineSpec: "{image: {type: name, name: i}}", wantMachine: "{image: {type: name, name: i}, vcpuSockets: 2}",
}, {
	clusterKind: "OCIClusterTemplate", machineKinds: []string{"OCIMachineTemplate"}, domains: []string{"1", "2"}, cluster: "{region: r}",
	machine: "{shape: s}", machineSpec: "{subnetName: one}", wantMachine: "{shape: s, subnetName: one}",
}, {
	clusterKind: "OpenStackClusterTemplate", machineKinds: []string{"OpenStackMachineTemplate"}, listsDomains: true,
	wantCluster: "{controlPlaneAvailabilityZones: [a, b]}",
	machine:     "{rootVolume: {sizeGiB: 8, availabilityZone: {from: Name, name: x}}}",
	machineSpec: "{rootVolume: {availabilityZone: {from: Machine}}}",
	wantMachine: "{rootVolume: {sizeGiB: 8, availabilityZone: {from: Machine}}}",
}, {
	clusterKind: "ProxmoxClusterTemplate", machineKinds: []string{"ProxmoxMachineTemplate"}, ignoreDomains: []string{"ProxmoxMachineTemplate"}, cluster: "{allowedNodes: [pve1, pve2]}",
	machine: "{numCores: 2, allowedNodes: [pve1, pve2]}", machineSpec: "{allowedNodes: [pve1]}", wantMachine: "{numCores: 2, allowedNodes: [pve1]}",
}, {
	clusterKind: "ScalewayClusterTemplate", machineKinds: []string{"ScalewayMachineTemplate"}, domains: []string{"fr-par-1", "fr-par-2"}, listsDomains: true,
	cluster: "{region: fr-par}", wantCluster: "{region: fr-par, failureDomains: [fr-par-1, fr-par-2]}",
	machine: "{commercialType: x}", machineSpec: "{commercialType: t}", wantMachine: "{commercialType: t}",
}, {
	clusterKind: "VSphereClusterTemplate", machineKinds: []string{"VSphereMachineTemplate"},
	cluster: "{server: s}", wantCluster: "{server: s, failureDomainSelector: " + selectsAAndB + "}",
	machine: "{numCPUs: 2}", machineSpec: "{template: t}", wantMachine: "{numCPUs: 2, template: t}",
}, {
	groupPrefix: "vmware.", clusterKind: "VSphereClusterTemplate", machineKinds: []string{"VSphereMachineTemplate"},
	wantCluster: "{failureDomains: {controlPlane: {selector: " + selectsAAndB + "}}}",
	machine:     "{className: c}", machineSpec: "{storageClass: s}", wantMachine: "{className: c, storageClass: s}",
}}

func (c providerCase) groupKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: c.groupPrefix + "infrastructure.cluster.x-k8s.io", Kind: kind}
}

func (c providerCase) template(kind, spec string) hooktest.Template {
	return hooktest.Template{APIVersion: c.groupKind(kind).Group + "/v1beta2", Kind: kind, Spec: spec}
}

func (c providerCase) machineFields(t *testing.T) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(hooktest.JSON(c.machineSpec), &fields))
	return fields
}

// layout is that of a Cluster whose first domain has this machineSpec, with a worker of this kind there.
func (c providerCase) layout(workerKind string, machineSpec map[string]json.RawMessage) *placement.Layout {
	l := &placement.Layout{ControlPlane: c.domains, Workers: []placement.Worker{{Name: "md", Domain: c.domains[0], Machine: c.groupKind(workerKind)}}}
	l.Variables = placement.Variables{Placement: []byte("{}")}
	l.Infrastructure, l.ControlPlaneMachine = c.groupKind(c.clusterKind), c.groupKind(c.machineKinds[0])
	l.FailureDomains = []api.FailureDomain{{Name: c.domains[0], MachineSpec: machineSpec}, {Name: c.domains[1]}}
	return l
}

func forEachProvider(t *testing.T, test func(*testing.T, providerCase)) {
	for _, c := range providerCases {
		if c.domains == nil {
			c.domains = []string{"a", "b"}
		}
		t.Run(c.groupPrefix+c.clusterKind, func(t *testing.T) { test(t, c) })
	}
}

func TestEveryProviderHasACase(t *testing.T) {
	tested := map[schema.GroupKind][]string{}
	for _, c := range providerCases {
		tested[c.groupKind(c.clusterKind)] = c.machineKinds
	}
	assert.Equal(t, patches.MachineKindsByProvider(), tested, "providerCases needs a row for each provider, with all its kinds of machine template")
}

func TestEveryProvidersTemplatesArePatched(t *testing.T) {
	forEachProvider(t, func(t *testing.T, c providerCase) {
		topology := hooktest.Topology{
			Settings:  map[string]string{"domainMachineFields": strings.Join(slices.Sorted(maps.Keys(c.machineFields(t))), ",")},
			Variables: hooktest.Domains(fmt.Sprintf("[{name: %q}, {name: %q, machineSpec: %s}]", c.domains[1], c.domains[0], c.machineSpec)),
			Cluster:   c.template(c.clusterKind, c.cluster),
			Machine:   c.template(c.machineKinds[0], c.machine),
		}
		workerKind := c.machineKinds[len(c.machineKinds)-1]
		topology.Workers = []hooktest.Worker{
			{Name: "first", Domain: c.domains[0], Machine: c.template(workerKind, c.machine)},
			{Name: "second", Domain: c.domains[1]},
		}
		caller.AssertPatched(t, topology, hooktest.Changes{
			hooktest.Cluster: c.template(c.clusterKind, cmp.Or(c.wantCluster, c.cluster)),
			"first/machine":  c.template(workerKind, c.wantMachine),
		})
	})
}

func TestAControlPlaneFollowsItsDomainsOnlyWhereTheyAreWritten(t *testing.T) {
	forEachProvider(t, func(t *testing.T, c providerCase) {
		l := c.layout(c.machineKinds[0], nil)
		if c.wantCluster == "" {
			assert.Contains(t, patches.Limits(l).Immobile, "faultline cannot choose its domains on "+c.clusterKind+"; ", "with what the user can do instead")
			return
		}
		assert.Empty(t, patches.Limits(l).Immobile)

		var spec map[string]any
		require.NoError(t, json.Unmarshal(hooktest.JSON(c.wantCluster), &spec))
		listed := patches.ListedDomains(l, &unstructured.Unstructured{Object: map[string]any{"spec": spec}})
		if c.listsDomains {
			assert.Equal(t, c.domains, listed)
		} else {
			assert.Empty(t, listed)
		}
	})
}

func TestMachinesThatIgnoreTheirDomainAreWarnedOfUntilAMachineSpecPlacesThem(t *testing.T) {
	forEachProvider(t, func(t *testing.T, c providerCase) {
		for _, kind := range c.machineKinds {
			warnings := strings.Join(patches.Unplaced(c.layout(kind, nil)), "\n")
			if slices.Contains(c.ignoreDomains, kind) {
				assert.Contains(t, warnings, "the MachineDeployment md uses "+kind+", which ignores failure domains")
			} else {
				assert.Empty(t, warnings, kind)
			}
			assert.Empty(t, patches.Unplaced(c.layout(kind, c.machineFields(t))), kind)
		}
	})
}

func TestTheControlPlanesDomains(t *testing.T) {
	const zones = "{key: topology.kubernetes.io/zone, operator: In, values: ['1', '3']}"
	for kind, test := range map[string]struct{ group, spec, want string }{
		"AzureClusterTemplate": {"", "{failureDomains: {'1': {controlPlane: false, attributes: {k: v}}, '4': {controlPlane: false}}}",
			"{failureDomains: {'1': {controlPlane: true, attributes: {k: v}}, '2': {controlPlane: false}, '3': {controlPlane: true}, '4': {controlPlane: false}}}"},
		"GCPClusterTemplate": {"", "{region: r, failureDomains: [x]}", "{region: r, failureDomains: ['1', '3']}"},
		"Metal3ClusterTemplate": {"", "{failureDomains: [{name: '1', attributes: {k: v}}]}",
			"{failureDomains: [{name: '1', controlPlane: true, attributes: {k: v}}, {name: '2', controlPlane: false}, {name: '3', controlPlane: true}]}"},
		"OpenStackClusterTemplate": {"", "{tags: [t]}", "{tags: [t], controlPlaneAvailabilityZones: ['1', '3']}"},
		"VSphereClusterTemplate": {"", "{failureDomainSelector: {matchLabels: {env: prod, topology.kubernetes.io/zone: x}, matchExpressions: [{key: tier, operator: Exists}]}}",
			"{failureDomainSelector: {matchLabels: {env: prod}, matchExpressions: [{key: tier, operator: Exists}, " + zones + "]}}"},
		"VSphereClusterTemplate of the supervisor": {"vmware.", "", "{failureDomains: {controlPlane: {selector: {matchExpressions: [" + zones + "]}}}}"},
	} {
		t.Run(kind, func(t *testing.T) {
			template := hooktest.Infrastructure(strings.Fields(kind)[0], "v1beta2", test.spec)
			template.APIVersion = test.group + template.APIVersion
			want := template
			want.Spec = test.want
			caller.AssertPatched(t, hooktest.Topology{Cluster: template, Variables: hooktest.Domains("[{name: '3'}, {name: '2', controlPlane: false}, {name: '1'}]")},
				hooktest.Changes{hooktest.Cluster: want})
			caller.AssertPatched(t, hooktest.Topology{Cluster: template, Variables: hooktest.Domains("[{name: '1', controlPlane: false}]")}, nil)
		})
	}
}

func TestScalewaysZonesLieInOneRegion(t *testing.T) {
	in := func(domains string) hooktest.Topology {
		return hooktest.Topology{Cluster: hooktest.Infrastructure("ScalewayClusterTemplate", "v1alpha2", "{region: fr-par}"), Variables: hooktest.Domains(domains)}
	}
	caller.AssertPatched(t, in("[{name: fr-par-2}, {name: fr-par-1, controlPlane: false}]"),
		hooktest.Changes{hooktest.Cluster: hooktest.Infrastructure("ScalewayClusterTemplate", "v1alpha2", "{region: fr-par, failureDomains: [fr-par-2]}")})
	caller.AssertRefused(t, in("[{name: fr-par-1}, {name: nl-ams-1}, {name: paris}]"),
		domains+`[nl-ams-1].name: Invalid value: "nl-ams-1": another domain is in fr-par, and a cluster stays in one region; use the zones of one [Unsupported]`,
		domains+`[paris].name: Invalid value: "paris": not a zone of Scaleway; use one of the cluster's region, such as fr-par-1 [Unsupported]`)
}
