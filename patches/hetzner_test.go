package patches_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

func hetznerCluster(spec string) hooktest.Template {
	return hooktest.Infrastructure("HetznerClusterTemplate", "v1beta1", spec)
}

func TestHetznerRegions(t *testing.T) {
	const fixed = `controlPlaneLoadBalancer: {region: fsn1}, hcloudNetwork: {enabled: true, networkZone: eu-central}`
	for name, test := range map[string]struct {
		settings                map[string]string
		domains, template, want string
	}{
		"the list is replaced, and the immutable fields stay": {
			domains:  `[{name: nbg1}, {name: hel1}, {name: fsn1, controlPlane: false}]`,
			template: `{controlPlaneRegions: [fsn1], ` + fixed + `}`,
			want:     `{controlPlaneRegions: [hel1, nbg1], ` + fixed + `}`,
		},
		"a class narrows the list": {
			settings: hooktest.Classes(`{default: a, classes: [{name: a, failureDomains: [nbg1, ash]}]}`),
			domains:  `[{name: nbg1}, {name: hel1}]`,
			want:     `{controlPlaneRegions: [nbg1]}`,
		},
		"with no domain of its own the control plane stays": {
			domains:  `[{name: hel1, controlPlane: false}]`,
			template: `{controlPlaneRegions: [fsn1]}`,
			want:     `{controlPlaneRegions: [fsn1]}`,
		},
		"what is disabled ties the cluster to no zone": {
			domains:  `[{name: ash}]`,
			template: `{controlPlaneLoadBalancer: {enabled: false, region: fsn1}, hcloudNetwork: {enabled: false, networkZone: eu-central}}`,
			want: `{controlPlaneLoadBalancer: {enabled: false, region: fsn1}, hcloudNetwork: {enabled: false, networkZone: eu-central},
				controlPlaneRegions: [ash]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			caller.AssertPatched(t,
				hooktest.Topology{Settings: test.settings, Variables: hooktest.Domains(test.domains), Cluster: hetznerCluster(test.template)},
				hooktest.Changes{hooktest.Cluster: hetznerCluster(test.want)})
		})
	}
}

func TestHetznerRefusals(t *testing.T) {
	const regions = `use one of: ash, fsn1, hel1, hil, nbg1, sin [HetznerRegion]`
	for name, test := range map[string]struct {
		topology hooktest.Topology
		want     string
	}{
		"an unknown region": {
			hooktest.Topology{Variables: hooktest.Domains(`[{name: fsn2}]`)},
			domains + `[fsn2].name: Invalid value: "fsn2": not a Hetzner region; did you mean "fsn1"? Otherwise ` + regions,
		},
		"a worker's unknown region where none is declared": {
			hooktest.Topology{Variables: hooktest.Variables{"failureDomain": "frankfurt"}, Workers: []hooktest.Worker{{Name: "md-0", Domain: "frankfurt"}}},
			`spec.topology.workers.machineDeployments[md-0].failureDomain: Invalid value: "frankfurt": not a Hetzner region; ` + regions,
		},
		"two zones, of which the smaller is blamed": {
			hooktest.Topology{Variables: hooktest.Domains(`[{name: ash, controlPlane: false}, {name: nbg1}, {name: fsn1}]`)},
			domains + `[ash].name: Invalid value: "ash": in the network zone us-east, while the cluster also uses eu-central (fsn1, nbg1); ` +
				`keep to the regions of one zone [HetznerRegion]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.topology.Cluster = hetznerCluster("")
			caller.AssertRefused(t, test.topology, test.want)
		})
	}
}

func TestHetznerRegionsMustReachTheLoadBalancerAndNetwork(t *testing.T) {
	refusal := func(field string) string {
		return domains + `[ash].name: Invalid value: "ash": in the network zone us-east, while the cluster's ` + field + ` is in eu-central; ` +
			`use regions of that zone, or set that field to match before the cluster is created [HetznerRegion]`
	}
	caller.AssertInvalid(t, hooktest.Topology{
		Variables: hooktest.Domains(`[{name: ash}]`),
		Cluster:   hetznerCluster(`{controlPlaneLoadBalancer: {region: fsn1}, hcloudNetwork: {enabled: true, networkZone: eu-central}}`),
	}, refusal("controlPlaneLoadBalancer.region"), refusal("hcloudNetwork.networkZone"))
}
