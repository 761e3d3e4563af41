package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestAddingFaultlineToAClassInUseReplacesNothing(t *testing.T) {
	t.Parallel()
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		s.ExtraUnder(scene.ServerSide)
		cluster := scene.Cluster{Workers: `{name: placed, class: worker, replicas: 1, failureDomain: a}, {name: free, class: worker, replicas: 1}`}
		s.ApplyClass(s.PlainDevClass())
		s.Apply(cluster.String())
		before := s.Expect(scene.Layout{cp: "-", "placed": "a", "free": "-"})

		s.ApplyClass(s.Example("dev/clusterclass.yaml"))
		s.Apply(cluster.String())
		s.Rerendered("dev")
		after := s.Settled()
		s.AssertReplaced(before, after)
		s.AssertForeseen(before, after)
		assert.Equal(t, before.Cluster.Spec.Topology.Workers, after.Cluster.Spec.Topology.Workers)
	})
}

func TestOnlyWhatWasAskedToMoveIsReplaced(t *testing.T) {
	t.Parallel()
	const (
		a          = `{name: a, nodeLabels: {example.com/rack: one}}`
		b          = `{name: b, controlPlane: false, nodeLabels: {example.com/rack: two}}`
		byField    = `{name: by-field, class: worker, replicas: 1, failureDomain: a}, `
		byVariable = `{name: by-variable, class: worker, replicas: 1}`
	)
	scene.EachMode(t, management, func(t *testing.T, s *scene.Scene) {
		s.ExtraUnder(scene.ClientSide)
		cluster := scene.Cluster{Placement: "failureDomains: [" + a + ", " + b + "]", Variables: `{name: failureDomain, value: b}`, Workers: byField + byVariable}
		s.ApplyClass(s.DevClass(nil))
		s.Apply(cluster.String())
		state := s.Expect(scene.Layout{cp: "a", "by-field": "a", "by-variable": "b"})
		assert.Equal(t, map[string]string{"capi-faultline.github.io/failure-domain": "b", "capi-faultline.github.io/failure-domain-from": "variable"},
			state.Cluster.Spec.Topology.Workers.MachineDeployments[1].Metadata.Annotations)

		t.Log("reordering the domains")
		cluster.Placement = "failureDomains: [" + b + ", " + a + "]"
		state = s.Change(state, cluster)

		t.Log("writing by hand the domain that the variable had filled in, and dropping the variable")
		cluster.Variables, cluster.Workers = "", byField+`{name: by-variable, class: worker, replicas: 1, failureDomain: b}`
		state = s.Change(state, cluster)
		assert.Equal(t, map[string]string{"capi-faultline.github.io/failure-domain": "b"},
			state.Cluster.Spec.Topology.Workers.MachineDeployments[1].Metadata.Annotations)

		t.Log("editing one domain's labels")
		cluster.Placement = strings.Replace(cluster.Placement, "two", "three", 1)
		s.Change(state, cluster, "by-variable")
		s.AssertField(s.Rendered().Bootstrap["by-variable"], "joinConfiguration.nodeRegistration.kubeletExtraArgs",
			`[{name: node-labels, value: "example.com/role=worker,example.com/rack=three"}]`)
	})
}

func TestTheHooksRefuseAReverseFailureDomain(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	s.ApplyClass(s.EditPatches(s.DevClass(nil), func(patches []any) []any {
		return append([]any{map[string]any{"name": "reverse", "definitions": []any{map[string]any{
			"selector": map[string]any{
				"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2", "kind": "DevMachineTemplate", "matchResources": map[string]any{"controlPlane": true},
			},
			"jsonPatches": []any{map[string]any{"op": "add", "path": "/spec/template/spec/failureDomain", "value": "b"}},
		}}}}, patches...)
	}))
	s.Apply(scene.Cluster{Placement: "failureDomains: [{name: a}]"}.String())
	assert.Contains(t, s.HookRefusal("ReverseFailureDomain"), `spec.topology.controlPlane.DevMachineTemplate.spec.template.spec.failureDomain: Invalid value: "b"`)
	assert.Empty(t, s.State().Machines)
}
