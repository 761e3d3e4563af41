package plan

import (
	"encoding/json"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// eject returns the Cluster with its pools as plain entries. The domains stay declared: without their
// patches the machines would be replaced.
func (c *clusterPlan) eject() *clusterv1.Cluster {
	for i, p := range c.outcome.WorkerPools {
		if domains := int32(len(c.outcome.PoolDomains(&c.outcome.WorkerPools[i]))); !c.dumped && ptr.Deref(p.Replicas, 0)%domains != 0 {
			c.note("DependsOnLive", "the pool %s does not divide evenly, and a live Cluster may hold the remainder in other domains; "+
				"to be sure, eject it as it is stored, from kubectl get -o yaml", p.Name)
		}
	}
	cluster := c.outcome.admitted.DeepCopy()
	cluster.Spec.InfrastructureRef, cluster.Spec.ControlPlaneRef = c.source.Object.Spec.InfrastructureRef, c.source.Object.Spec.ControlPlaneRef
	t := &cluster.Spec.Topology
	if !classes.UsesFaultline(c.outcome.ClusterClass) {
		return cluster
	}
	for i := range t.Workers.MachineDeployments {
		topology.Disown(&t.Workers.MachineDeployments[i])
	}
	for i, v := range t.Variables {
		var fields map[string]json.RawMessage
		if v.Name == api.PlacementVariable && json.Unmarshal(v.Value.Raw, &fields) == nil {
			delete(fields, "workerPools")
			t.Variables[i].Value.Raw, _ = json.Marshal(fields) // it has come from JSON
		}
	}
	return cluster
}
