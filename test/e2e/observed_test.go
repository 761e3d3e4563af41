package e2e

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// The retry changes nothing in the MachineDeployment, so Cluster API v1.14 leaves its status.observedGeneration behind.
func TestAClusterSettlesAfterClusterAPIHasRetriedAReconcile(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	const worker = "{name: one, class: worker, replicas: 1, failureDomain: a, metadata: {labels: {team: %s}}}"
	cluster := scene.Cluster{Placement: "failureDomains: [{name: a}]", Workers: fmt.Sprintf(worker, "web")}
	s.Apply(cluster.String())
	before := s.Settled()

	release := s.Deny("UPDATE", "machinesets", "", "annotate", "machinesets", "--all", "probe=")
	cluster.Workers = fmt.Sprintf(worker, "db")
	s.Apply(cluster.String())
	s.Await("the MachineDeployment's reconcile to fail", func(state *live.State) error {
		md := state.Deployments["one"]
		if c := meta.FindStatusCondition(md.Status.Conditions, clusterv1.RollingOutCondition); md.Labels["team"] != "db" || c.ObservedGeneration != md.Generation {
			return errors.New("it has not seen the label")
		}
		return nil
	})
	release()
	after := s.Await("the retry to succeed", func(state *live.State) error {
		if state.Machines["one"][0].Labels["team"] != "db" {
			return errors.New("the Machine lacks the label")
		}
		return nil
	})
	md := after.Deployments["one"]
	t.Logf("status.observedGeneration is %d of %d", md.Status.ObservedGeneration, md.Generation)
	s.Condition("PlacementSettled")
	s.AssertReplaced(before, after)
}
