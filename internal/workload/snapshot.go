package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/pkg/api"
)

// pageSize bounds how many whole objects are in memory.
const pageSize = 500

// snapshot is what one look has read. Each part is read when it is first needed.
type snapshot struct {
	reader client.Reader

	// nodes have only their names, labels and the fields that a cordon and an outage show in.
	nodes map[string]*corev1.Node
	// volumes are the bound ones that only some Nodes can serve, by their claims.
	volumes map[types.NamespacedName]volume

	// pods leaves out those that have ended.
	pods   []*pod
	groups []*group
	// leftOut holds the namespaces, which have no Name, and the claims that the user has annotated.
	leftOut sets.Set[types.NamespacedName]
}

// each calls visit for every object of a kind. A cluster that does not serve the kind has no such object.
func each[T client.Object](ctx context.Context, r client.Reader, kind client.ObjectList, visit func(T)) error {
	for next, more := "", true; more; more = next != "" {
		page := kind.DeepCopyObject().(client.ObjectList)
		if err := r.List(ctx, page, client.Limit(pageSize), client.Continue(next)); meta.IsNoMatchError(err) {
			return nil
		} else if err != nil {
			return err
		}
		_ = meta.EachListItem(page, func(o runtime.Object) error { // this fails only if visit does
			visit(o.(T))
			return nil
		})
		next = page.GetContinue()
	}
	return nil
}

func (s *snapshot) readNodes(ctx context.Context) error {
	if s.nodes != nil {
		return nil
	}
	s.nodes = map[string]*corev1.Node{}
	return each(ctx, s.reader, &corev1.NodeList{}, func(n *corev1.Node) {
		kept := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name, ResourceVersion: n.ResourceVersion, Labels: n.Labels, Annotations: n.Annotations}}
		kept.Spec.Unschedulable, kept.Status.Conditions = n.Spec.Unschedulable, n.Status.Conditions
		s.nodes[n.Name] = kept
	})
}

// isSilent reports whether a Node's kubelet has stopped answering.
func (s *snapshot) isSilent(name string) bool {
	node := s.nodes[name]
	return node != nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}

// readWorkloads reads the Pods, and the workloads and budgets that they belong to.
func (s *snapshot) readWorkloads(ctx context.Context) error {
	if err := s.readNodes(ctx); err != nil || s.leftOut != nil {
		return err
	}
	s.leftOut = sets.New[types.NamespacedName]()
	err := each(ctx, s.reader, &corev1.NamespaceList{}, func(n *corev1.Namespace) {
		if isLeftOut(n) {
			s.leftOut.Insert(types.NamespacedName{Namespace: n.Name})
		}
	})
	if err != nil {
		return err
	}
	err = each(ctx, s.reader, &corev1.PodList{}, func(p *corev1.Pod) {
		if p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed {
			s.pods = append(s.pods, newPod(p, s.nodes))
		}
	})
	if err != nil {
		return err
	}
	return s.readGroups(ctx)
}

func isLeftOut(o metav1.Object) bool { return o.GetAnnotations()[api.WaitAnnotation] == "false" }

func (s *snapshot) leavesOutNamespace(name string) bool {
	return s.leftOut.Has(types.NamespacedName{Namespace: name})
}
