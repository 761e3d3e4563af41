package admission_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

var errUnavailable = errors.New("the server is currently unable to handle the request")

// failReads fails every read of an object whose name has this part. A provider's object is found through its CRD, which is named for its kind.
func failReads(w *admissiontest.World, part string) {
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
			if strings.Contains(key.Name, part) {
				return errUnavailable
			}
			return c.Get(ctx, key, into, opts...)
		},
	})
}

func survey(t *testing.T, w *admissiontest.World) review.Survey {
	s, err := review.TakeSurvey(t.Context(), kube.Direct(w.Client), w.Stored, w.Stored, engine.DefaultStuckAfter)
	require.NoError(t, err)
	return s
}

// assertReadFailed checks that the controller says what it cannot read, and will try again.
func assertReadFailed(t *testing.T, w *admissiontest.World, warning string) {
	t.Helper()
	s := survey(t, w)
	assert.True(t, s.ReadFailed)
	assert.Regexp(t, warning+".*"+errUnavailable.Error(), strings.Join(s.Warnings, "\n"))
}

// evacuateC has the pool p of 6 give up its workers in c. It calls settle whenever Cluster API is to catch up.
func evacuateC(t *testing.T, w *admissiontest.World, settle func()) {
	t.Helper()
	edited := w.Stored.DeepCopy()
	edited.Annotations[api.EvacuateAnnotation], edited.Annotations[marks.Terms] = "c", `{"c": {"giveUpWorkers": true}}`
	w.Write(edited)
	require.Equal(t, "p-a=3 p-b=3 p-c=2", w.Entries(), "the new Machines come first")

	settle()
	require.True(t, survey(t, w).Pending, "the controller has a step to take")
	w.Advance()
	settle()
	require.Equal(t, "p-a=3 p-b=3", w.Entries())
}

func infrastructureRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: "infrastructure.cluster.x-k8s.io", Kind: kind, Name: name}
}

// addControlPlane creates a KubeadmControlPlane at rest, whose members have joined in a, b and c.
func addControlPlane(t *testing.T, w *admissiontest.World, machineKind string) {
	kcp := &controlplanev1.KubeadmControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kcp"}}
	kcp.Spec.Replicas, kcp.Status.UpToDateReplicas = new(int32(3)), new(int32(3))
	require.NoError(t, w.Client.Create(t.Context(), kcp))
	w.Stored.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane", Name: kcp.Name}
	for _, m := range fixture.ControlPlane("a b c") {
		m.Spec.InfrastructureRef, m.Status.NodeRef.Name = infrastructureRef(machineKind, m.Name), m.Name
		require.NoError(t, w.Client.Create(t.Context(), m))
	}
}

func TestAnUnreadableTemplateHoldsUpNoEvacuation(t *testing.T) {
	w := dev(t)
	w.Apply(manifest{Placement: abc + "rollout: {strategy: OneDomainAtATime}, workerPools: [{name: p, class: worker, replicas: 6}]"})
	// The templates of p-a are compared because it has a MachineSet of an earlier one.
	earlier := &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: "earlier", Labels: labels.Set{clusterv1.ClusterNameLabel: "c", clusterv1.MachineDeploymentNameLabel: "c-p-a"},
	}}
	earlier.Spec.Replicas, earlier.Status.Replicas = new(int32(2)), new(int32(2))
	earlier.Spec.Template.Spec = clusterv1.MachineSpec{FailureDomain: "a", InfrastructureRef: infrastructureRef("DevMachineTemplate", "earlier")}
	require.NoError(t, w.Client.Create(t.Context(), earlier))
	settle := func() {
		w.Settle(nil)
		md := &clusterv1.MachineDeployment{}
		require.NoError(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "c-p-a"}, md))
		md.Spec.Template.Spec.InfrastructureRef = infrastructureRef("DevMachineTemplate", "present")
		require.NoError(t, w.Client.Update(t.Context(), md))
	}
	settle()
	failReads(w, "devmachinetemplates")

	const warning = "faultline cannot read a template"
	assertReadFailed(t, w, warning)
	evacuateC(t, w, settle)
	assertReadFailed(t, w, warning)
}

func TestAnUnreadableNutanixObjectHoldsUpNoEvacuation(t *testing.T) {
	withSubnetInA := func(subnet string) *clusterv1.Cluster {
		const domain = "{name: %s, nutanix: {cluster: {type: name, name: pe}, subnets: [{type: name, name: %s}]}}, "
		domains := fmt.Sprintf(domain, "a", subnet) + fmt.Sprintf(domain, "b", "s") + fmt.Sprintf(domain, "c", "s")
		return manifest{Placement: "failureDomains: [" + domains + "], workerPools: [{name: p, class: worker, replicas: 6}]"}.Object()
	}
	w := admissiontest.New(t, fixture.Class("Nutanix", ""))
	w.Write(withSubnetInA("old"))
	w.Settle(nil)
	addControlPlane(t, w, "NutanixMachine")
	w.Stored.Spec.InfrastructureRef = infrastructureRef("NutanixCluster", "c")
	failReads(w, "nutanixclusters")

	// Nutanix's objects are read only while the control plane has a new definition to follow.
	redefined := w.Stored.DeepCopy()
	redefined.Spec.Topology.Variables = withSubnetInA("new").Spec.Topology.Variables
	w.Write(redefined)
	w.Settle(nil)

	const warning = "faultline cannot read Nutanix's objects"
	assertReadFailed(t, w, warning)
	evacuateC(t, w, func() { w.Settle(nil) })
	assertReadFailed(t, w, warning)
	assert.Equal(t, "a", w.Stored.Annotations[marks.Redefined], "the new definition is not forgotten")

	w.Stored.Status.FailureDomains = []clusterv1.FailureDomain{{Name: "a", ControlPlane: new(true)}, {Name: "b", ControlPlane: new(true)}}
	situation := survey(t, w).ControlPlane
	situation.HasFleetTurn = true
	replacement := situation.Decide().Marks.Replacement
	assert.Equal(t, controlplane.Surging, replacement.Phase)
	assert.Equal(t, "cp-2", replacement.Machine, "the member in c")
}

func TestAnUnreadableControlPlaneHoldsUpNoEvacuationOfWorkers(t *testing.T) {
	w := dev(t)
	w.Apply(pool("replicas: 6"))
	w.Settle(nil)
	addControlPlane(t, w, "DevMachine")
	failReads(w, "kcp")

	evacuateC(t, w, func() { w.Settle(nil) })
	assertReadFailed(t, w, "faultline cannot read the control plane")
	assert.Equal(t, controlplane.Decision{Wait: controlplane.ReadableObject}, survey(t, w).Rebalance, "no member is marked or deleted")
}
