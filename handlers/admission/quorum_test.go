package admission_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestAnEditThatPutsTheQuorumAtRiskIsRefused(t *testing.T) {
	const one, two = "failureDomains: [{name: a}]", "failureDomains: [{name: a}, {name: b}, {name: c, controlPlane: false}]"
	for name, test := range map[string]struct {
		members       string
		before, after manifest
		want          string
	}{
		"a first placement":          {"a b c", manifest{}, manifest{Placement: one}, "failureDomains: Forbidden: the running control plane would lose b, c and be left with a, so"},
		"a domain that is withdrawn": {"a b c", manifest{Placement: abc}, manifest{Placement: two}, "would lose c and be left with a, b"},
		"fewer replicas":             {"a b c", manifest{Placement: abc}, manifest{Placement: abc, ControlPlane: 1}, "controlPlane.replicas: Forbidden: the running control plane would have 1 Machine in a, b, c"},
		"one that is meant":          {"a b c", manifest{Placement: abc}, manifest{Placement: "allowQuorumRisk: true, " + two}, ""},
		"an evacuation":              {"a b c", manifest{Placement: abc}, evacuated(manifest{Placement: abc}, "c"), ""},
		"a risk that is not new":     {"a a b", manifest{}, manifest{Placement: one}, ""},
		"nothing that runs":          {"", manifest{Placement: abc}, manifest{Placement: two}, ""},
	} {
		w := dev(t)
		w.Apply(test.before)
		w.AddControlPlane(test.members)
		admitted, response := w.Try(test.after.Object())
		assert.Equal(t, test.want == "", admitted != nil, name)
		assert.Contains(t, response.Result.Message, test.want, name)
	}
}

func TestSoIsAnEditOfTheClusterClass(t *testing.T) {
	old, narrowed := fixture.Class("Dev", "{default: big, classes: [{name: big}]}"), fixture.Class("Dev", "{default: big, classes: [{name: big, failureDomains: [a, b]}]}")
	for placement, refused := range map[string]bool{abc: true, "allowQuorumRisk: true, " + abc: false} {
		w := admissiontest.New(t, old.DeepCopy())
		w.Apply(manifest{Placement: placement})
		w.Stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "g", Kind: "K", Name: "n"}
		require.NoError(t, w.Client.Create(t.Context(), w.Stored))
		response := w.Call(admission.ValidateClusterClass, admissiontest.Request(t, narrowed, old))
		assert.Equal(t, refused, !response.Allowed)
		if refused {
			assert.Contains(t, response.Result.Message, "in the Cluster default/c, the running control plane would lose c")
		}

		guess := old.DeepCopy()
		guess.UID = "a-guess"
		assert.NotContains(t, w.Call(admission.ValidateClusterClass, admissiontest.Request(t, narrowed, guess)).Result.Message, "default/c")
	}
}
