package faults

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestWithoutTheWebhooksNoMachineIsDeleted(t *testing.T) {
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	cluster := scene.Cluster{
		Placement: "failureDomains: [{name: a}, {name: b, controlPlane: false}], workerPools: [{name: p, class: worker, replicas: 3}]",
		Workers:   "{name: md, class: worker, replicas: 0, failureDomain: a}",
	}
	s.Apply(cluster.String())
	before := s.Expect(scene.Layout{cp: "a", "p": "a b b"})

	require.NoError(t, s.Faultline.RemoveWebhooks(t.Context()))
	t.Cleanup(func() { assert.NoError(t, s.Faultline.Register(context.WithoutCancel(t.Context()))) })
	s.Apply(cluster.String())
	assert.Len(t, s.State().Cluster.Spec.Topology.Workers.MachineDeployments, 1)
	assert.Contains(t, s.HookRefusal("NotAdmitted"), "the pool has no entry for a, b")
	s.AssertReplaced(before, s.State())

	require.NoError(t, s.Faultline.Register(t.Context()))
	after := s.Settled()
	s.AssertReplaced(before, after)
	assert.Equal(t, before.Cluster.Spec, after.Cluster.Spec)
}
