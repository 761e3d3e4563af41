package entries_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
)

func TestAGateKeepsTheClassesSurge(t *testing.T) {
	class, e := &clusterv1.MachineDeploymentClass{}, entries.Entry{}
	class.Rollout.Strategy.Type, class.Rollout.Strategy.RollingUpdate.MaxSurge = clusterv1.RollingUpdateMachineDeploymentStrategyType, new(intstr.FromInt32(5))
	before := entries.Strategy(e, class)
	entries.SetOnDelete(&e, class)
	assert.Equal(t, clusterv1.OnDeleteMachineDeploymentStrategyType, entries.Strategy(e, class).Type)
	entries.UnsetOnDelete(&e)
	assert.Equal(t, before, entries.Strategy(e, class))
}
