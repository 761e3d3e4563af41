package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

// TestTheRunbook has the same outage with somebody awake.
func TestAnOutageWithNobodyAwakeEndsWithTheSameWorkers(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := scene.Cluster{ControlPlane: 3, Placement: three + `onDomainFailure: {action: Evacuate, afterSeconds: 5},
		workerPools: [{name: p, class: worker, replicas: 2, failureDomains: [a, c], machineDeployment: {` + scene.HealthCheck(20*time.Second) + `}}]`}.String()
	s.Apply(cluster)
	before := s.Expect(scene.Layout{cp: "a b c", "p": "a c"})

	s.Kill("c")
	s.Event("c", "c is evacuated by faultline, with its workers kept")
	s.Apply(cluster)
	s.AwaitWholeEtcd("c")
	assert.Equal(t, "a a c", s.State().Layout()["p"])

	s.Revive("c")
	s.Event("c", "the domain has recovered, so faultline ends the evacuation of c")
	after := s.Expect(scene.Layout{cp: "a b c", "p": "a c"})
	assert.Equal(t, before.Workers(), after.Workers())
	assert.NotContains(t, after.Machines["p-c"][0].Annotations, clusterv1.MachineSkipRemediationAnnotation)
}

func TestAPoolsHealthCheckCountsAllItsDomains(t *testing.T) {
	scene.Extra(t, "the model has the same steps")
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	s.Apply(pools(`{name: p, class: worker, replicas: 6, machineDeployment: {healthCheck: {
		checks: {unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: 15}]}, remediation: {triggerIf: {unhealthyLessThanOrEqualTo: 40%}}}}}`).String())
	before := s.Expect(scene.Layout{cp: "a", "p": "a a b b c c"})
	workload := s.Workload()
	setReady := func(entry, status string) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: before.Machines[entry][0].Status.NodeRef.Name}}
		patch := `{"status": {"conditions": [{"type": "Ready", "status": "` + status + `", "lastTransitionTime": "` + time.Now().UTC().Format(time.RFC3339) + `"},
			{"type": "MemoryPressure", "status": "False"}, {"type": "DiskPressure", "status": "False"}, {"type": "PIDPressure", "status": "False"}]}}`
		require.NoError(t, workload.Patch(t.Context(), node, client.RawPatch(types.MergePatchType, []byte(patch))))
	}

	failed := time.Now()
	for _, entry := range []string{"p-a", "p-b", "p-c"} {
		setReady(entry, "False")
	}
	s.Status("no Machine of the pool p is remediated")
	s.Outlast(failed, 2*15*time.Second)
	assert.Empty(t, before.Gone(s.State()), "3 of 6 are more than 40%")

	setReady("p-c", "True")
	for _, entry := range []string{"p-a", "p-b"} {
		s.Gone("machine/" + before.Machines[entry][0].Name)
	}
	s.AssertGone(before, s.Expect(scene.Layout{cp: "a", "p": "a a b b c c"}), map[string]int{"p-a": 1, "p-b": 1})
}
