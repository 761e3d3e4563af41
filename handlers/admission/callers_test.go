package admission_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
)

func TestARequestWithoutTheStoredUIDLearnsNothingOfLiveObjects(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Placement: abc + "workerPools: [{name: ledger, class: worker, replicas: 3}]"})
	w.Settle(nil)
	stored := w.Stored.DeepCopy()
	stored.UID = "the-real-one"
	require.NoError(t, w.Client.Create(t.Context(), stored))

	// Pools that have no entries make admission look for the MachineDeployments.
	answer := func(edit func(old *clusterv1.Cluster) *clusterv1.Cluster) string {
		guess := pooled.Object()
		guess.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "g", Kind: "K", Name: "n"}
		response := w.Call(admission.MutateCluster, admissiontest.Request(t, guess, edit(guess.DeepCopy())))
		return fmt.Sprint(response.Result.Message, response.Warnings, response.Patches)
	}
	assert.Contains(t, answer(func(old *clusterv1.Cluster) *clusterv1.Cluster { old.UID = stored.UID; return old }), "ledger")
	assert.NotContains(t, answer(func(old *clusterv1.Cluster) *clusterv1.Cluster { old.UID = "a-guess"; return old }), "ledger")
	assert.NotContains(t, answer(func(*clusterv1.Cluster) *clusterv1.Cluster { return nil }), "ledger")
}
