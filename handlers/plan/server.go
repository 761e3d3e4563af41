package plan

import (
	"context"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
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
	live         cluster.Inventory
	controlPlane *unstructured.Unstructured
	// remote, unless nil, has the real CRDs, control planes and providers' objects.
	remote *remote
}

func newFake(objects ...client.Object) client.Client {
	return fake.NewClientBuilder().WithScheme(kube.Scheme()).WithStatusSubresource(&clusterv1.ClusterClass{}).WithObjects(objects...).Build()
}

func (s server) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	switch into := into.(type) {
	case *metav1.PartialObjectMetadata:
		into.Labels = contracts
		if s.remote != nil {
			if crd, err := s.remote.crd(ctx, key.Name); err == nil {
				into.Labels = crd.Labels
			}
		}
		return nil
	case *apiextensionsv1.CustomResourceDefinition:
		if s.remote != nil {
			crd, err := s.remote.crd(ctx, key.Name)
			*into = *crd
			return err
		}
	case *clusterv1.ClusterClass:
		if class := s.classes[key]; class != nil {
			*into = *class // nobody changes a ClusterClass that it has read here
			return nil
		}
	case *unstructured.Unstructured:
		if s.remote != nil {
			return s.remote.client.Get(ctx, key, into, options...)
		}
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
	hasSeveralLabels := selector.LabelSelector != nil && strings.Contains(selector.LabelSelector.String(), ",")
	if selector.FieldSelector != nil || hasSeveralLabels {
		return nil
	}
	switch into := into.(type) {
	case *clusterv1.MachineList:
		into.Items = s.live.Machines
	case *clusterv1.MachineSetList:
		into.Items = s.live.Sets
	case *clusterv1.MachineDeploymentList:
		into.Items = s.live.Deployments
	case *clusterv1.ClusterList:
		into.Items = slices.Clone(s.clusters)
	}
	return nil
}
