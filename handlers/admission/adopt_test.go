package admission_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestAdoptionNamesTheFieldThatWouldRoll(t *testing.T) {
	class := fixture.Class("Dev", "")
	fixture.Define(class, "vm", "{type: object, properties: {cpus: {type: integer}, disk: {type: integer, default: 40}}}")
	w := admissiontest.New(t, class)
	w.Apply(manifest{Workers: "{name: p-a, class: placed, replicas: 1, failureDomain: a, variables: {overrides: [{name: vm, value: {cpus: 2, disk: 40}}]}}"})
	w.Settle(nil)
	const (
		p      = value + ".workerPools[p]"
		wayOut = ", so adopting it would replace its 1 Machine; give the pool the same, or name the entry in replaces instead [NotAdoptable]"
		size   = "replicas: 1, failureDomains: [a], "
		named  = size + "perDomain: [{name: a, entry: p-a}], "
	)
	w.AssertRefused(pool(named+`machineDeployment: {rollout: {after: "2026-01-01T00:00:00Z"}}`).Object(),
		p+".class: Forbidden: the entry p-a has the class placed"+wayOut,
		p+".machineDeployment.rollout.after: Forbidden: the entry p-a has an earlier rollout.after, or none"+wayOut,
		p+".machineDeployment.variables.overrides[vm]: Forbidden: the entry p-a has another value for the variable vm"+wayOut)

	_, response := w.Try(pool(size).Object())
	assert.Contains(t, response.Warnings, "the pool p takes over the entry p-a, which has the class placed, so its machines are replaced; to keep them, mend "+p+".class")

	same := pool(named + "machineDeployment: {variables: {overrides: [{name: vm, value: {cpus: 2}}]}}")
	same.Placement = strings.Replace(same.Placement, "class: worker", "class: placed", 1)
	assert.Empty(t, w.Apply(same), "a default is no difference")
}

func TestUndoingAnAdoptionByMistakeIsExplained(t *testing.T) {
	w := admissiontest.New(t, fixture.Class("Dev", ""))
	original := manifest{Workers: "{name: md-0, class: worker, replicas: 2, failureDomain: a}"}
	w.Apply(original)
	w.Settle(nil)
	w.Apply(pool("replicas: 2, failureDomains: [a], perDomain: [{name: a, entry: md-0}]"))
	w.Settle(nil)

	w.AssertRefused(original.Object(), value+".failureDomains: Forbidden: there are still Machines in a, so the domains must stay declared; "+
		"to do without pools, run faultline plan --eject; to do without faultline, also move the Cluster to a ClusterClass without its patch [DomainInUse]")
	assert.Equal(t, []string{"this edit deletes 2 Machines of the pool p once new ones are available: 2 in a",
		"the pool p moves from the entry md-0 to p-a, which replaces 2 Machines in a; to keep the entry, name it in the pool's perDomain"},
		w.Apply(pool("replicas: 2, failureDomains: [a]")))
	assert.Empty(t, w.Apply(pool("replicas: 2, failureDomains: [a]")))
}
