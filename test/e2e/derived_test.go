package e2e

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const (
	slowTemplate = `apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: DevMachineTemplate
metadata: {name: slow}
spec: {template: {spec: {backend: {inMemory: {vm: {provisioning: {startupDuration: 30ms, startupJitter: "0"}}}}}}}
---
`
	slowClass  = `{name: slow, machineInfrastructure: {templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: DevMachineTemplate, name: slow}}}`
	startup    = "backend.inMemory.vm.provisioning.startupDuration"
	chooseSlow = "{name: controlPlaneClass, value: slow}"
)

func devWith(s *scene.Scene, classes string) string {
	return s.DevClass(scene.Settings{"controlPlaneClasses": "{default: standard, classes: [{name: standard}, " + classes + "]}"})
}

func TestADerivedClassRunsMachinesAndFollowsItsBase(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	cluster := scene.Cluster{Variables: chooseSlow, Workers: "{name: md, class: worker, replicas: 1}"}
	file := slowTemplate + devWith(s, slowClass) + "---\n" + cluster.String()
	s.Apply(file)
	state := s.Settled()
	assert.Equal(t, "dev-slow", state.Cluster.Spec.Topology.ClassRef.Name)
	s.AssertField(s.Rendered().Machine[cp], startup, "30ms")

	t.Log("the same file again, and the derived class by name")
	s.Apply(file)
	assert.Equal(t, state.Cluster.Spec, s.State().Cluster.Spec)
	assert.Equal(t, state.Cluster.Spec, s.Change(state, scene.Cluster{Class: "dev-slow", Workers: cluster.Workers}).Cluster.Spec)

	t.Log("an edit to the base reaches the Machines, and one to the derived class is undone")
	s.Run("patch", "clusterclass", "dev", "--type=merge", "-p", `{"spec":{"controlPlane":{"metadata":{"labels":{"tier":"gold"}}}}}`)
	s.Run("wait", "--for=jsonpath={.metadata.labels.tier}=gold", "--timeout=3m", "machine/"+state.Machines[cp][0].Name)
	s.Run("patch", "clusterclass", "dev-slow", "--type=merge", "-p", `{"spec":{"controlPlane":{"metadata":{"labels":{"tier":"tin"}}}}}`)
	s.Class("dev-slow", func(c *clusterv1.ClusterClass) bool { return c.Spec.ControlPlane.Metadata.Labels["tier"] == "gold" })

	_, message, _ := s.Try("", "delete", "clusterclass", "dev")
	assert.Contains(t, message, "its derived classes are used by "+s.Namespace+"/c")

	t.Log("another class of the same kinds")
	cluster.Variables = "{name: controlPlaneClass, value: standard}"
	assert.Equal(t, "dev", s.Change(s.Settled(), cluster, cp).Cluster.Spec.Topology.ClassRef.Name)
}

func TestRoutingAcrossNamespacesAndToALateBase(t *testing.T) {
	t.Parallel()
	home, s := scene.New(t, management), scene.New(t, management)
	s.Mode = scene.ServerSide
	cluster := scene.Cluster{ClassNamespace: home.Namespace, Overrides: chooseSlow}
	s.Apply(cluster.String())
	home.Apply(slowTemplate + devWith(home, slowClass))
	r := s.Rendered()
	assert.Equal(t, "dev-slow", r.Cluster.Spec.Topology.ClassRef.Name)
	s.AssertField(r.Machine[cp], startup, "30ms")
	s.Apply(cluster.String())
	assert.Equal(t, r.Cluster.Spec.Topology, s.State().Cluster.Spec.Topology)
}

func TestNoTemplateGoesWithADerivedClass(t *testing.T) {
	t.Parallel()
	s := scene.New(t, management)
	if !s.GarbageCollector {
		t.Skip("needs kube-controller-manager")
	}
	s.Apply(devWith(s, slowClass))
	s.Event("dev", `its DevMachineTemplate slow: devmachinetemplates.infrastructure.cluster.x-k8s.io "slow" not found`)
	s.Apply(slowTemplate)
	first := s.Class("dev-slow")
	assert.Equal(t, s.Class("dev").UID, metav1.GetControllerOf(first).UID)
	owners := func(want string) {
		t.Helper()
		s.Until("the template's owners to be "+want, func(context.Context) error {
			if got := s.Run("get", "devmachinetemplate", "slow", "-o", "jsonpath={.metadata.ownerReferences[*].uid}"); got != want {
				return errors.New(got)
			}
			return nil
		})
	}
	base := string(s.Class("dev").UID)
	owners(base + " " + string(first.UID))

	s.Run("delete", "clusterclass", "dev-slow", "--wait=false")
	second := s.Class("dev-slow", func(c *clusterv1.ClusterClass) bool { return c.UID != first.UID })
	owners(base + " " + string(second.UID))

	s.Apply(devWith(s, ""))
	s.Gone("clusterclass/dev-slow")
	owners(base)

	t.Log("a ClusterClass of the same name that is not faultline's")
	s.Apply(s.Edit(s.PlainDevClass(), "ClusterClass", func(class *unstructured.Unstructured) { class.SetName("dev-slow") }))
	s.Apply(devWith(s, slowClass))
	s.Event("dev", "[NameClash]")
	assert.Empty(t, s.Class("dev-slow").Spec.Patches)
}
