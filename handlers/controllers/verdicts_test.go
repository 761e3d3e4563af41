package controllers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/contract"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

const infrastructure = "infrastructure.cluster.x-k8s.io"

// onOpenStack is a settled Cluster, each of whose Machines has an OpenStackMachine that edit has made.
func onOpenStack(t *testing.T, edit func(*clusterv1.Machine, *unstructured.Unstructured)) *admissiontest.World {
	w := admissiontest.New(t, fixture.Class("Dev", ""), &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{
		Name: contract.CalculateCRDName(infrastructure, "OpenStackMachine"), Labels: map[string]string{clusterv1.GroupVersion.String(): "v1beta2"},
	}})
	w.Apply(fixture.Cluster{Placement: "failureDomains: [{name: a}, {name: b}, {name: c}], workerPools: [{name: p, class: worker, replicas: 3}]"})
	w.Settle(nil)
	w.AddControlPlane("a b c")
	machines := &clusterv1.MachineList{}
	require.NoError(t, w.Client.List(t.Context(), machines))
	for _, m := range machines.Items {
		machine := &unstructured.Unstructured{Object: map[string]any{"apiVersion": infrastructure + "/v1beta2", "kind": "OpenStackMachine", "spec": map[string]any{}}}
		machine.SetNamespace(m.Namespace)
		machine.SetName(m.Name)
		m.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure, Kind: machine.GetKind(), Name: m.Name}
		edit(&m, machine)
		require.NoError(t, w.Client.Update(t.Context(), &m))
		require.NoError(t, w.Client.Create(t.Context(), machine))
	}
	return w
}

// conditionOf reads the objects as the cache trims them.
func conditionOf(t *testing.T, w *admissiontest.World, kind string) string {
	s, err := review.TakeSurvey(t.Context(), kube.Snapshot(w.Client), w.Stored, w.Stored, engine.DefaultStuckAfter)
	require.NoError(t, err)
	c := meta.FindStatusCondition(status.Conditions(s, status.Of(s)), kind)
	return c.Reason + ": " + c.Message
}

func TestAClusterWhoseWorkersHaveTheirDisksInOneZoneIsNotResilient(t *testing.T) {
	for want, edit := range map[string]func(*clusterv1.Machine, *unstructured.Unstructured){
		"Resilient: ": func(m *clusterv1.Machine, machine *unstructured.Unstructured) {
			require.NoError(t, unstructured.SetNestedField(machine.Object, m.Spec.FailureDomain, "spec", "rootVolume", "availabilityZone", "name"))
		},
		"SharedPlace: the pool p has the same rootVolume.availabilityZone.name in a, b, c": func(m *clusterv1.Machine, machine *unstructured.Unstructured) {
			if m.Labels[api.PoolLabel] != "" {
				require.NoError(t, unstructured.SetNestedField(machine.Object, "a", "spec", "rootVolume", "availabilityZone", "name"))
			}
		},
		"NotKnown: faultline cannot read how the machines of the pool p are made": func(m *clusterv1.Machine, _ *unstructured.Unstructured) {
			if m.Labels[api.PoolLabel] != "" {
				m.Spec.InfrastructureRef.Name = "gone"
			}
		},
	} {
		assert.Equal(t, want, conditionOf(t, onOpenStack(t, edit), api.ResilientCondition))
	}
}

// The control plane's counts are those from before the edit, and its condition has the present generation.
func TestAControlPlaneWhoseReconcileFailsIsNotSettled(t *testing.T) {
	const behind = "Moving: Cluster API is yet to carry out the control plane's spec"
	for spec, want := range map[[2]string]string{{"v1.34.0", "first"}: "Settled: ", {"v1.34.1", "first"}: behind, {"v1.34.0", "second"}: behind} {
		w := onOpenStack(t, func(m *clusterv1.Machine, machine *unstructured.Unstructured) {
			m.Spec.Version = "v1.34.0"
			machine.SetAnnotations(map[string]string{clusterv1.TemplateClonedFromNameAnnotation: "first"})
		})
		kcp := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "c", Generation: 2}}
		kcp.Spec.Replicas, kcp.Spec.Version, kcp.Spec.MachineTemplate.Spec.InfrastructureRef.Name = new(int32(3)), spec[0], spec[1]
		kcp.Status = controlplanev1.KubeadmControlPlaneStatus{ObservedGeneration: 1, UpToDateReplicas: kcp.Spec.Replicas, Conditions: []metav1.Condition{
			{Type: clusterv1.RollingOutCondition, Status: metav1.ConditionFalse, ObservedGeneration: 2},
		}}
		require.NoError(t, w.Client.Create(t.Context(), kcp))
		w.Stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: "c"}
		assert.Equal(t, want, conditionOf(t, w, api.SettledCondition), spec)
	}
}

func TestAMachineDeploymentWhoseReconcileFailsIsNotSettled(t *testing.T) {
	w := onOpenStack(t, func(m *clusterv1.Machine, _ *unstructured.Unstructured) {
		if m.Name == "c-p-a-0" {
			m.Labels[clusterv1.MachineSetNameLabel] = "old"
		}
	})
	require.Equal(t, "Settled: ", conditionOf(t, w, api.SettledCondition))
	set := &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "old", Labels: map[string]string{clusterv1.ClusterNameLabel: "c", clusterv1.MachineDeploymentNameLabel: "c-p-a"}}}
	set.Spec.Replicas, set.Status.Replicas, set.Spec.Template.Spec.InfrastructureRef.Name = new(int32(1)), new(int32(1)), "earlier"
	require.NoError(t, w.Client.Create(t.Context(), set))
	assert.Regexp(t, "^Rolling", conditionOf(t, w, api.SettledCondition))
}
