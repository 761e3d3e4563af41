package model

import (
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/workload"
)

// workloadClient is the workload cluster's API server. A Node has its Machine's name.
type workloadClient struct {
	// Client is nil: faultline needs no more of it than the methods here.
	client.Client
	w *World
}

func (w *World) connect(context.Context, client.ObjectKey) (client.Client, error) {
	switch {
	case w.workloads.noAccess:
		return nil, workload.NoAccess
	case w.workloads.unreachable || !workload.NeedsConnection(w.stored):
		return nil, workload.NotConnected
	}
	w.schedule()
	return workloadClient{w: w}, nil
}

func (c workloadClient) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	switch into := into.(type) {
	case *corev1.NodeList:
		for _, m := range c.w.withNodes() {
			into.Items = append(into.Items, m.node())
		}
	case *corev1.PersistentVolumeList:
		for _, m := range c.w.withNodes() {
			if m.hasVolume {
				into.Items = append(into.Items, m.volume())
			}
		}
	case *corev1.PodList:
		for _, r := range c.w.workloads.replicas {
			into.Items = append(into.Items, r.pod())
		}
	case *appsv1.StatefulSetList:
		db := appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}}
		db.Spec.Replicas = new(int32(len(c.w.workloads.replicas)))
		into.Items = append(into.Items, db)
	}
	return nil
}

// Get returns the object that a check names.
func (c workloadClient) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	ready := map[string]any{"type": "Ready", "status": string(condition("", !c.w.workloads.checkIsFalse).Status)}
	return unstructured.SetNestedSlice(into.(*unstructured.Unstructured).Object, []any{ready}, "status", "conditions")
}

func (c workloadClient) Patch(_ context.Context, o client.Object, _ client.Patch, _ ...client.PatchOption) error {
	node := o.(*corev1.Node)
	_, m := c.w.machine(node.Name)
	if m.cordonedByUser {
		c.w.failf("faultline changes the cordon that the user has put on %s", node.Name)
	}
	m.cordoned, m.nodeAnnotations = node.Spec.Unschedulable, node.Annotations
	c.w.changes++
	return nil
}

func (c workloadClient) SubResource(string) client.SubResourceClient { return evictor{w: c.w} }

type evictor struct {
	client.SubResourceClient
	w *World
}

func (e evictor) Create(_ context.Context, pod, _ client.Object, _ ...client.SubResourceCreateOption) error {
	for _, r := range e.w.workloads.replicas {
		if r.pod().Name == pod.GetName() {
			r.machine = nil
			e.w.changes++
		}
	}
	return nil
}

func (w *World) withNodes() (machines []*machine) {
	for _, d := range w.deployments {
		machines = append(machines, d.filter(func(m *machine) bool { return m.state != starting })...)
	}
	return machines
}

func (m *machine) node() corev1.Node {
	name := m.object.Name
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}, Annotations: maps.Clone(m.nodeAnnotations)},
		Spec:       corev1.NodeSpec{Unschedulable: m.cordoned},
	}
}

func (m *machine) volume() corev1.PersistentVolume {
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{m.object.Name}}
	return corev1.PersistentVolume{
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:     &corev1.ObjectReference{Namespace: namespace, Name: "data-" + m.object.Name},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}}}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}
}

func (r *replica) pod() corev1.Pod {
	owner := metav1.OwnerReference{Kind: "StatefulSet", Name: "db", Controller: new(true)}
	p := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db-" + r.domain, OwnerReferences: []metav1.OwnerReference{owner}}}
	if r.machine != nil {
		p.Spec.NodeName = r.machine.object.Name
	}
	if r.ready() {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	return p
}
