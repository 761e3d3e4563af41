package survey_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// Whether such a gate can shut depends on MachineSets, and no event tells of those.
func TestAFrozenGateWithNothingOutdatedIsLookedAtAgain(t *testing.T) {
	reader := kube.Direct(fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(fixture.Class("Dev", "")).Build())
	cluster := fixture.Cluster{}.Object()
	s, err := survey.Take(t.Context(), reader, cluster, cluster, 0)
	require.NoError(t, err)
	for gate, restless := range map[pool.Gate]bool{pool.Shut: false, pool.Frozen: true} {
		s.Review.Verdict.Rollout = &pool.Rollout{Gates: map[string]pool.Gate{"p-a": gate}}
		assert.Equal(t, restless, s.Restless(), gate)
	}
}
