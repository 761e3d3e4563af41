package cluster_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestTheUsersConcurrencyComesBack(t *testing.T) {
	const key = clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation
	type annotations = map[string]string
	raised := annotations{key: "04", marks.OwnConcurrency: "3"}
	for name, test := range map[string]struct {
		stored, sent, want annotations
		extra              int
	}{
		"raised from the default": {nil, nil, annotations{key: "02", marks.OwnConcurrency: ""}, 1},
		"back to the default":     {annotations{key: "02", marks.OwnConcurrency: ""}, annotations{key: "02", marks.OwnConcurrency: ""}, annotations{}, 0},
		"back to the user's":      {raised, raised, annotations{key: "3"}, 0},
		"applied again":           {raised, annotations{key: "3"}, raised, 1},
		"changed meanwhile":       {raised, annotations{key: "4", marks.OwnConcurrency: "3"}, annotations{key: "05", marks.OwnConcurrency: "4"}, 1},
		"removed meanwhile":       {raised, annotations{marks.OwnConcurrency: "3"}, annotations{}, 0},
		"an old copy":             {annotations{key: "3"}, raised, annotations{key: "3"}, 0},
		"no number":               {nil, annotations{key: "many"}, annotations{key: "many"}, 1},
	} {
		object, stored := &clusterv1.Cluster{}, &clusterv1.Cluster{}
		object.Annotations, stored.Annotations = maps.Clone(test.sent), test.stored
		cluster.StoreUpgradeSlots(object, stored, cluster.UpgradeSlots{Extra: test.extra})
		assert.Equal(t, test.want, object.Annotations, name)
	}
}

func TestAnEntryWithAVersionOfItsOwnAwaitsNoUpgrade(t *testing.T) {
	object, all := fixture.Cluster{Workers: "{name: own, class: worker}, {name: usual, class: worker}"}.Object(), cluster.Inventory{}
	object.ManagedFields = []metav1.ManagedFieldsEntry{{FieldsV1: metav1.NewFieldsV1(
		`{"f:spec": {"f:topology": {"f:version": {}, "f:workers": {"f:machineDeployments": {"k:{\"name\":\"own\"}": {"f:version": {}}, "k:{\"name\":\"usual\"}": {"f:class": {}}}}}}}`)}}
	for _, name := range []string{"own", "usual"} {
		md := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{clusterv1.ClusterTopologyMachineDeploymentNameLabel: name}}}
		md.Spec.Template.Spec.Version = "v1.33.0"
		all.Deployments = append(all.Deployments, md)
	}
	live := cluster.NewLive(object, all, time.Now(), 0)
	assert.False(t, live.AwaitsUpgrade("own"))
	assert.True(t, live.AwaitsUpgrade("usual"))
}

func TestWhenAControlPlaneAwaitsItsUpgrade(t *testing.T) {
	const upgrading, done = clusterv1.ClusterTopologyReconciledClusterUpgradingReason, clusterv1.ClusterTopologyReconcileSucceededReason
	for name, test := range map[string]struct {
		kind                 cluster.ControlPlaneKind
		reason, step, member string
		want                 bool
	}{
		"behind a hook":                      {cluster.Kubeadm, upgrading, "", "v1.31.0", true},
		"between two steps":                  {cluster.Kubeadm, upgrading, "v1.34.0", "v1.34.0", false},
		"between two steps, by its replicas": {cluster.RKE2, upgrading, "v1.34.0", "v1.34.0", true},
		"only the workers are left":          {cluster.RKE2, upgrading, "v1.35.0", "v1.35.0", false},
		"no upgrade":                         {cluster.Kubeadm, done, "", "v1.31.0", false},
	} {
		object, class := fixture.Cluster{}.Object(), fixture.Class("Dev", "")
		object.Spec.Topology.Version = "v1.35.0"
		object.Annotations = map[string]string{clusterv1.ClusterTopologyUpgradeStepAnnotation: test.step}
		object.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterTopologyReconciledCondition, Reason: test.reason}}
		class.Spec.ControlPlane.TemplateRef.Kind = test.kind.Kind + clusterv1.TemplateSuffix
		member := clusterv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}}, Spec: clusterv1.MachineSpec{Version: test.member},
		}
		state := cluster.Foreign(object, class)
		state.Live = cluster.NewLive(object, cluster.Inventory{Machines: []clusterv1.Machine{member}}, time.Now(), 0)
		assert.Equal(t, test.want, state.ControlPlaneAwaitsUpgrade(), name)
	}
}
