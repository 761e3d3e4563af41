package plan

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// contracts are the labels of every CRD. Files do not say which contract a version follows, so it is taken from the version's name.
var contracts = map[string]string{
	clusterv1.GroupVersion.Group + "/v1beta1": "v1alpha1_v1alpha2_v1alpha3_v1alpha4_v1beta1",
	clusterv1.GroupVersion.Group + "/v1beta2": "v1_v1beta2_v1beta3",
}

// server answers the reads of Cluster API and of admission from what one step of a plan holds.
type server struct {
	// Client takes the writes of Cluster API's ClusterClass controller, and has nothing else.
	client.Client
	classes      map[client.ObjectKey]*clusterv1.ClusterClass
	clusters     []clusterv1.Cluster
	live         inventory.Inventory
	controlPlane *unstructured.Unstructured
}

func newFake(objects ...client.Object) client.Client {
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithStatusSubresource(&clusterv1.ClusterClass{}).WithObjects(objects...).Build()
}

func (s server) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	switch into := into.(type) {
	case *metav1.PartialObjectMetadata:
		into.Labels = contracts
		return nil
	case *clusterv1.ClusterClass:
		if class := s.classes[key]; class != nil {
			*into = *class // nobody changes a ClusterClass that it has read here
			return nil
		}
	case *unstructured.Unstructured:
		if s.controlPlane != nil {
			s.controlPlane.DeepCopyInto(into)
			return nil
		}
	}
	return s.Client.Get(ctx, key, into, options...)
}

func (s server) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	// Cluster API's own checks of what is live have a field selector or a label selector of their own, and find nothing.
	selector := (&client.ListOptions{}).ApplyOptions(options)
	if selector.FieldSelector != nil || selector.LabelSelector != nil && strings.Contains(selector.LabelSelector.String(), ",") {
		return nil
	}
	switch into := into.(type) {
	case *clusterv1.MachineList:
		into.Items = s.live.Machines
	case *clusterv1.MachineDeploymentList:
		into.Items = s.live.Deployments
	case *clusterv1.ClusterList:
		into.Items = slices.Clone(s.clusters)
	}
	return nil
}

// maxImagined bounds the memory of a plan. Kubernetes itself takes 5,000 nodes.
const maxImagined = 20000

// imagine returns the Machines that a Cluster is sure to have once it has settled.
func imagine(t *topology.Topology) inventory.Inventory {
	var live inventory.Inventory
	available := clusterv1.MachineStatus{Conditions: []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionTrue}}}
	add := func(n int32, object metav1.ObjectMeta, domain string) {
		for range min(n, int32(maxImagined-len(live.Machines))) {
			live.Machines = append(live.Machines, clusterv1.Machine{ObjectMeta: object, Spec: clusterv1.MachineSpec{FailureDomain: domain}, Status: available})
		}
	}
	for _, domain := range t.Layout.ControlPlane {
		if t.Layout.ControlPlaneMachine.Empty() {
			break // a hosted control plane's replicas are Pods
		}
		add(ptr.Deref(t.Cluster.Spec.Topology.ControlPlane.Replicas, 0)/int32(len(t.Layout.ControlPlane)),
			metav1.ObjectMeta{Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}}, domain)
	}
	for _, e := range t.Cluster.Spec.Topology.Workers.MachineDeployments {
		least := t.Size(e).Bounds.Min
		md := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{
			Labels: labels.Merge(e.Metadata.Labels, labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: e.Name}), Annotations: e.Metadata.Annotations,
		}}
		md.Spec.Replicas, md.Spec.Template.Spec.FailureDomain = &least, t.Domain(e)
		live.Deployments = append(live.Deployments, md)
		add(least, md.ObjectMeta, t.Domain(e))
	}
	return live
}
