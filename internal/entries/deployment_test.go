package entries_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/pool"
)

func TestAMachineHasNeverJoinedOnlyIfClusterAPIHasLooked(t *testing.T) {
	const looked, down = clusterv1.MachineNodeInspectionFailedReason, clusterv1.MachineNodeConnectionDownReason
	for name, test := range map[string]struct {
		providerID, reason string
		connected          bool
		want               pool.State
	}{
		"it has no instance yet":                  {"", "", false, pool.Starting},
		"it has no Node":                          {"vm", looked, true, pool.Starting},
		"it has just been restored":               {"vm", "", true, pool.Unknown},
		"the workload cluster cannot be reached":  {"vm", down, true, pool.Unknown},
		"the restored Cluster is not initialized": {"vm", looked, false, pool.Unknown},
		"its Node has just been found":            {"vm", clusterv1.MachineNodeNotHealthyReason, true, pool.Unready},
	} {
		m, live := &clusterv1.Machine{Spec: clusterv1.MachineSpec{ProviderID: test.providerID}}, entries.Live{}
		if test.reason != "" {
			m.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineNodeHealthyCondition, Reason: test.reason}}
		}
		if test.connected {
			live.Connected = &time.Time{}
		}
		assert.Equal(t, test.want, live.StateOf(m), name)
	}
}

func TestADeploymentIsObservedOnceEitherFieldSaysSo(t *testing.T) {
	for _, test := range []struct {
		status, condition int64
		want              bool
	}{{8, 8, true}, {7, 8, true}, {8, 7, true}, {7, 7, false}} {
		md := &clusterv1.MachineDeployment{}
		md.Generation, md.Status.ObservedGeneration = 8, test.status
		md.Status.Conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, ObservedGeneration: test.condition}}
		live := entries.Live{Deployments: map[string]*clusterv1.MachineDeployment{"p-a": md}}
		assert.Equal(t, test.want, live.Deployment("p-a").Observed, test)
	}
}
