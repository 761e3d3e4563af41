package patches_test

import (
	"strings"
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
)

// A new provider adds a row.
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
