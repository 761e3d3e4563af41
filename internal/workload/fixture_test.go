package workload_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/workload"
	"github.com/capi-faultline/faultline/pkg/api"
)

// world is a workload cluster with the Nodes a1, b1 and c1, each in the zone that its name starts with.
type world struct {
	client.WithWatch
	t *testing.T
	// cluster holds the marks.
	cluster *clusterv1.Cluster
}

func newWorld(t *testing.T, objects ...client.Object) *world {
	w := &world{WithWatch: fake.NewClientBuilder().WithObjects(objects...).Build(), t: t, cluster: &clusterv1.Cluster{}}
	for _, name := range []string{"a1", "b1", "c1"} {
		w.add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1], "example.com/disk-owner": name, "topology.example.com/node": "id-" + name,
		}}})
	}
	return w
}

func (w *world) add(objects ...client.Object) {
	for _, o := range objects {
		require.NoError(w.t, w.Create(w.t.Context(), o))
	}
}

func (w *world) connect(context.Context, client.ObjectKey) (client.Client, error) { return w, nil }

// ask stores the answer, as the controller does.
func (w *world) ask(q workload.Question) workload.Report {
	report := workload.Answer(w.t.Context(), w.connect, w.cluster, q)
	marks.Set(w.cluster, marks.Workloads, report.String())
	return workload.ReportOf(w.cluster)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "ns", Name: name} }

func leftOut[T client.Object](o T) T {
	o.SetAnnotations(map[string]string{api.WaitAnnotation: "false"})
	return o
}

// pods returns one for each word of nodes. A word names its Node, or is - for none, and ends in ! if the Pod is not ready.
func pods(kind, name, nodes string) (list []client.Object) {
	for i, word := range strings.Fields(nodes) {
		node, unready := strings.CutSuffix(word, "!")
		p := &corev1.Pod{ObjectMeta: named(fmt.Sprint(name, "-", i)), Spec: corev1.PodSpec{NodeName: strings.Trim(node, "-")}}
		p.Labels = map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: "5f7"}
		if kind == "Deployment" {
			p.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: name + "-5f7", Controller: new(true)}}
		} else if kind != "" {
			p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
		}
		if !unready && node != "-" {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}
		list = append(list, p)
	}
	return list
}

// app returns a workload called x, and then its Pods.
func app(kind string, replicas int32, nodes string) []client.Object {
	owner := map[string]client.Object{
		"StatefulSet": &appsv1.StatefulSet{ObjectMeta: named("x"), Spec: appsv1.StatefulSetSpec{Replicas: &replicas}},
		"Deployment":  &appsv1.Deployment{ObjectMeta: named("x"), Spec: appsv1.DeploymentSpec{Replicas: &replicas}},
		"DaemonSet":   &appsv1.DaemonSet{ObjectMeta: named("x")},
	}[kind]
	return append([]client.Object{owner}, pods(kind, "x", nodes)...)
}

func budget(expected, desired int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: named("keep"), Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "x"}}},
		Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: expected, DesiredHealthy: desired},
	}
}

// volume is bound to the claim data, and can be served by the Nodes whose label has one of these values. With no key any can.
func volume(key string, values ...string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv"}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	pv.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "ns", Name: "data"}
	if key != "" {
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}}
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
	}
	return pv
}

// mounting has the first Pod among some objects use the claim data.
func mounting(objects []client.Object) []client.Object {
	p := objects[slices.IndexFunc(objects, func(o client.Object) bool { return o.GetName() == "x-0" })].(*corev1.Pod)
	p.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
	return objects
}

// told gives findings in a few words each.
func told(findings []workload.Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprintln(f.Problem, f.Kind, f.Name, f.Pod, f.Claim, f.Node)), " "))
	}
	return strings.Join(parts, ", ")
}
