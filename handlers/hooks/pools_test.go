package hooks_test

import (
	"testing"

	"github.com/capi-faultline/faultline/internal/hooktest"
)

const waitForAdmission = "this clears once faultline's admission webhook has seen the Cluster, so if it lasts, check that the webhook is installed [NotAdmitted]"

func TestAPoolWithoutItsEntriesIsRefused(t *testing.T) {
	topology := hooktest.Topology{
		Variables: hooktest.Placement("failureDomains: [{name: a}, {name: b}], workerPools: [{name: p, class: worker, replicas: 2}]"),
		Workers:   []hooktest.Worker{{Name: "p-a", Pool: "p", Domain: "a"}, {Name: "p-b", Pool: "p", Domain: "b"}},
	}
	hooktest.AssertPatched(t, topology, nil)

	topology.Workers[1] = hooktest.Worker{Name: "p-c", Pool: "p", Domain: "c"}
	assertBothRefuse(t, topology.Request(),
		`spec.topology.variables[placement].value.workerPools[p]: Forbidden: the pool has no entry for b; `+waitForAdmission,
		`spec.topology.workers.machineDeployments[p-c]: Forbidden: it is left over in c, which is no longer declared; `+waitForAdmission)
}
