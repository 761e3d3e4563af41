package admission

import (
	"context"
	"encoding/json"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/review"
)

// A control plane creates an infrastructure machine, and then its Machine. The first gets the domain and its settings, and the second
// follows the first. Both are read without the cache, since each choice depends on the Machine that was created just before.

// infrastructureMachine is one of any provider.
type infrastructureMachine struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec"`
}

func (w Webhooks) placeInfrastructureMachine(ctx context.Context, req admission.Request) (answer, error) {
	machine, _, err := decode[infrastructureMachine](req)
	if err != nil || machine == nil {
		return answer{}, err
	}
	object, err := w.placingCluster(ctx, req.Namespace, machine.Labels[clusterv1.ClusterNameLabel], machine.ObjectMeta)
	if object == nil || isBeingMoved(object) {
		return answer{}, err
	}
	member, err := review.PlaceMember(ctx, w.Live, object, schema.GroupVersionKind(req.Kind), machine.Spec)
	a := answer{refusals: member.Refusals, patch: []jsonpatch.Operation{notePlaced(machine.Annotations, marks.JSON(member.Placed))}}
	if member.Spec != nil {
		a.patch = append(a.patch, jsonpatch.NewOperation("add", "/spec", member.Spec))
	}
	return a, err
}

func (w Webhooks) placeMachine(ctx context.Context, req admission.Request) (answer, error) {
	m, _, err := decode[clusterv1.Machine](req)
	if err != nil || m == nil {
		return answer{}, err
	}
	object, err := w.placingCluster(ctx, req.Namespace, m.Spec.ClusterName, m.ObjectMeta)
	if object == nil {
		return answer{}, err
	}
	infrastructure, err := w.Live.Referenced(ctx, req.Namespace, m.Spec.InfrastructureRef)
	if infrastructure == nil {
		return answer{}, err
	}
	note, isPlaced := infrastructure.GetAnnotations()[marks.Placed]
	if !isPlaced && isBeingMoved(object) {
		return answer{}, nil
	}
	if !isPlaced {
		return answer{refusals: field.ErrorList{refusal.Unsupported.Forbidden(field.NewPath("spec", "infrastructureRef"),
			"faultline has not placed the %s %s, as happens while it is down; the control plane tries again with a new one", infrastructure.GetKind(), infrastructure.GetName())}}, nil
	}
	a := answer{patch: []jsonpatch.Operation{notePlaced(m.Annotations, note)}}
	if domain := cluster.PlacedOf(infrastructure).Domain; domain != "" {
		a.patch = append(a.patch, jsonpatch.NewOperation("add", "/spec/failureDomain", domain))
	}
	return a, nil
}

// placingCluster returns the Cluster whose control plane is creating an object, or nil if that is not for faultline to place.
func (w Webhooks) placingCluster(ctx context.Context, namespace, name string, created metav1.ObjectMeta) (*clusterv1.Cluster, error) {
	if name == "" || metav1.HasAnnotation(created, marks.Placed) {
		return nil, nil
	}
	object := &clusterv1.Cluster{}
	if err := w.Live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if isNew, err := review.IsNewMember(ctx, w.Live, object, created.OwnerReferences); !isNew {
		return nil, err
	}
	return object, nil
}

// isBeingMoved reports whether clusterctl move may be creating a Cluster's objects, which it does while that is paused.
func isBeingMoved(object *clusterv1.Cluster) bool { return cluster.IsPaused(object) }

func notePlaced(annotations map[string]string, note string) jsonpatch.Operation {
	return jsonpatch.NewOperation("add", "/metadata/annotations", labels.Merge(annotations, labels.Set{marks.Placed: note}))
}
