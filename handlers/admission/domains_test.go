package admission_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

type manifest = fixture.Cluster

const (
	abc     = "failureDomains: [{name: a}, {name: b}, {name: c}], "
	value   = "spec.topology.variables[placement].value"
	entries = "spec.topology.workers.machineDeployments"
)

func dev(t testing.TB) *admissiontest.World {
	return admissiontest.New(t, fixture.Class("Dev", ""))
}

func TestAWorkersDomainFollowsTheOrderOfPrecedence(t *testing.T) {
	const override = "variables: {overrides: [{name: failureDomain, value: c}]}"
	for name, test := range map[string]struct{ variables, worker, domain, from string }{
		"its field":    {"{name: failureDomain, value: c}", "class: placed, failureDomain: a", "a", ""},
		"its override": {"{name: failureDomain, value: a}", "class: placed, " + override, "c", "override"},
		"the variable": {"{name: failureDomain, value: a}", "class: placed", "a", "variable"},
		"its class":    {"", "class: placed", "b", "class"},
		"none":         {"", "class: worker", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := dev(t)
			w.Apply(manifest{Placement: abc, Variables: test.variables, Workers: "{name: md, " + test.worker + "}"})
			e := w.Entry("md")
			assert.Equal(t, []string{test.domain, test.domain, test.from},
				[]string{e.FailureDomain, e.Metadata.Annotations[api.DomainAnnotation], e.Metadata.Annotations[api.DomainFromAnnotation]})
		})
	}
}

func TestAClusterOfAnotherClassPassesUntouched(t *testing.T) {
	other := fixture.Class("Dev", "")
	other.Spec.Patches = nil
	for _, w := range []*admissiontest.World{admissiontest.New(t, other), admissiontest.New(t)} {
		_, response := w.Try(manifest{Placement: "rack: 7", Variables: "{name: failureDomain, value: a}", Workers: "{name: md, class: worker}"}.Object())
		assert.True(t, response.Allowed)
		assert.Empty(t, response.Patches)
		assert.Empty(t, response.Warnings)
	}
}

func TestFieldsOfANewerClusterAPISurvive(t *testing.T) {
	req := admissiontest.Request(t, manifest{Variables: "{name: failureDomain, value: a}", Workers: "{name: md, class: worker}"}.Object(), nil)
	req.Object.Raw = bytes.Replace(req.Object.Raw, []byte(`"name":"md"`), []byte(`"name":"md","future":9007199254740993`), 1)
	patched := string(admissiontest.Patched(t, req, dev(t).Call(admission.MutateCluster, req)))
	assert.Contains(t, patched, `"future":9007199254740993`)
	assert.Contains(t, patched, `"failureDomain":"a"`)
}

func TestAllProblemsAreRefusedAtOnce(t *testing.T) {
	admissiontest.New(t, fixture.Class("Dev", "{default: small, classes: [{name: small}, {name: large}]}")).AssertRefused(manifest{
		Placement: "failureDomains: [{name: east}, {name: west}]", Variables: "{name: controlPlaneClass, value: larg}", Overrides: "{name: failureDomain, value: east}",
		Workers: `{name: one, class: worker, failureDomain: est}, {name: two, class: worker, failureDomain: east, variables: {overrides: [{name: failureDomain, value: west}]}},
			{name: three, class: worker, variables: {overrides: [{name: placement, value: {}}]}}`,
	}.Object(),
		`spec.topology.controlPlane.variables.overrides[failureDomain]: Forbidden: failureDomain is for workers only; choose the control plane's domains with controlPlane in placement.failureDomains [MisplacedVariable]`,
		`spec.topology.variables[controlPlaneClass].value: Invalid value: "larg": not a control-plane class of the ClusterClass; did you mean "large"? Otherwise use one of: large, small [UnknownClass]`,
		entries+`[one].failureDomain: Invalid value: "est": not declared in placement.failureDomains; use one of: east, west [UndeclaredDomain]`,
		entries+`[three].variables.overrides[placement]: Forbidden: placement is cluster-wide and cannot be overridden; move it to spec.topology.variables [MisplacedVariable]`,
		entries+`[two].failureDomain: Invalid value: "east": its failureDomain override says "west"; remove one of the two [ConflictingDomain]`)
}

func TestADomainWithMachinesCannotBeRemoved(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Placement: abc, Workers: "{name: md, class: worker, replicas: 2, failureDomain: c}"})
	w.Settle(nil)
	w.AssertRefused(manifest{Placement: "failureDomains: [{name: a}]"}.Object(),
		value+`.failureDomains[c]: Forbidden: the domain still has 2 Machines; first give it weight: 0 and controlPlane: false, change the failureDomain of the MachineDeployment md, and remove it once it is empty [DomainInUse]`)
	w.Apply(manifest{Placement: "failureDomains: [{name: c}]"})
}

func TestAnOldMistakeBlocksNoOtherEdit(t *testing.T) {
	const wrong = "{name: md, class: worker, replicas: 1, failureDomain: typo}"
	w := dev(t)
	w.Stored = manifest{Placement: abc, Workers: wrong}.Object()
	assert.Equal(t, []string{"the Cluster waits until this is mended: " + entries +
		`[md].failureDomain: Invalid value: "typo": not declared in placement.failureDomains; use one of: a, b, c [UndeclaredDomain]`},
		w.Apply(manifest{Placement: abc, Workers: wrong, ControlPlane: 5}))
	w.AssertRefused(manifest{Placement: abc, Workers: strings.Replace(wrong, "typo", "other", 1)}.Object(),
		entries+`[md].failureDomain: Invalid value: "other": not declared in placement.failureDomains; use one of: a, b, c [UndeclaredDomain]`)

	w.Stored = manifest{Placement: "zones: []"}.Object()
	w.Apply(manifest{Placement: "zones: []", ControlPlane: 5})
}

func TestALostQuorumIsWarnedOf(t *testing.T) {
	assert.Empty(t, dev(t).Apply(manifest{Placement: abc}))
	assert.Equal(t, []string{"the control plane spreads 3 machines over a, b, so losing one domain can cost etcd its quorum; it needs 3, 5 or 7 replicas over at least 3 domains"},
		dev(t).Apply(manifest{Placement: "failureDomains: [{name: a}, {name: b}, {name: c, controlPlane: false}]"}))
}

func TestTheValidatingWebhookRefusesWhatALaterWebhookBroke(t *testing.T) {
	broken := manifest{Placement: abc, Workers: "{name: md, class: worker, failureDomain: typo}"}.Object()
	response := dev(t).Call(admission.ValidateCluster, admissiontest.Request(t, broken, nil))
	assert.False(t, response.Allowed)
	assert.Contains(t, response.Result.Message, "[UndeclaredDomain]")
}
