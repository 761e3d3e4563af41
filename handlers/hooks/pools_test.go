package hooks_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

const waitForAdmission = "this clears once faultline's admission webhook has seen the Cluster, so if it lasts, check that the webhook is installed [NotAdmitted]"

func TestAPoolWithoutItsEntriesIsRefused(t *testing.T) {
	topology := hooktest.Topology{
		Variables: hooktest.Placement("failureDomains: [{name: a}, {name: b}], workerPools: [{name: p, class: worker, replicas: 2}]"),
		Workers:   []hooktest.Worker{{Name: "p-a", Pool: "p", Domain: "a"}, {Name: "p-b", Pool: "p", Domain: "b"}},
	}
	caller.AssertPatched(t, topology, nil)

	topology.Workers[1] = hooktest.Worker{Name: "p-c", Pool: "p", Domain: "c"}
	assertBothRefuse(t, topology.Request(),
		`spec.topology.variables[placement].value.workerPools[p]: Forbidden: the pool has no entry for b; `+waitForAdmission,
		`spec.topology.workers.machineDeployments[p-c]: Forbidden: it is left over in c, which is no longer declared; `+waitForAdmission)
}

func TestAnEvacuationChangesOnlyTheControlPlanesDomains(t *testing.T) {
	cluster := func(spec string) hooktest.Template {
		return hooktest.Infrastructure("HetznerClusterTemplate", "v1beta1", spec)
	}
	leaving := func(domain string) map[string]string {
		return map[string]string{api.DomainAnnotation: domain, api.DomainFromAnnotation: api.FromLeaving}
	}
	caller.AssertPatched(t, hooktest.Topology{
		Cluster: cluster(""), Evacuate: " nbg1, gone",
		Variables: hooktest.Placement("failureDomains: [{name: fsn1}, {name: nbg1}], workerPools: [{name: p, class: worker, replicas: 2}]").With("failureDomain", "fsn1"),
		Workers: []hooktest.Worker{
			{Name: "p-fsn1", Pool: "p", Domain: "fsn1"}, {Name: "p-nbg1", Pool: "p", Annotations: leaving("nbg1")},
			{Name: "replaced", Pool: "p", Annotations: leaving("hel1")}, {Name: "unplaced", Pool: "p", Annotations: leaving("")},
		},
	}, hooktest.Changes{hooktest.Cluster: cluster("{controlPlaneRegions: [fsn1]}")})
}
