package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestAForeignClustersVariablesPlaceNothing(t *testing.T) {
	object := fixture.Cluster{Variables: "{name: failureDomain, value: a}", Workers: `{name: field, class: placed, failureDomain: c}, {name: class, class: placed},
		{name: override, class: worker, variables: {overrides: [{name: failureDomain, value: c}]}}`}.Object()
	domains := func(read *cluster.State) (list []string) {
		for _, e := range read.Entries() {
			list = append(list, read.Domain(e))
		}
		return list
	}
	ours, errs := cluster.Read(object, fixture.Class("Dev", ""))
	require.Empty(t, errs)
	assert.Equal(t, []string{"c", "a", "c"}, domains(ours))
	assert.Equal(t, []string{"c", "b", ""}, domains(cluster.Foreign(object, fixture.Class("Dev", ""))))
}

func TestLastApplied(t *testing.T) {
	applied := func(record string) *clusterv1.Cluster {
		object := fixture.Cluster{}.Object()
		object.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: record}
		return cluster.LastApplied(object)
	}
	dump := applied(`{"apiVersion": "cluster.x-k8s.io/v1beta1", "status": {"failureDomains": {"a": {"controlPlane": true}}},
		"spec": {"controlPlaneRef": {"apiVersion": "controlplane.cluster.x-k8s.io/v1beta1", "kind": "KubeadmControlPlane", "name": "c-1"},
		"topology": {"class": "dev", "workers": {"machineDeployments": [{"name": "md", "nodeDrainTimeout": "5s"}]}}}}`)
	assert.Equal(t, "c-1", dump.Spec.ControlPlaneRef.Name)
	assert.Equal(t, []clusterv1.MachineDeploymentTopology{{Name: "md"}}, dump.Spec.Topology.Workers.MachineDeployments)

	assert.Zero(t, *applied(""))
	assert.Zero(t, *applied(`{"metadata": {"name": "cut off"}, "spec": {`))
}
