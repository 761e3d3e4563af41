package workload

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// The kinds of a group.
const (
	statefulSet = "StatefulSet"
	deployment  = "Deployment"
	daemonSet   = "DaemonSet"
	budget      = "PodDisruptionBudget"
)

// group is a workload or a disruption budget, with its Pods.
type group struct {
	kind, namespace, name string
	// wanted is how many Pods it is to have. A DaemonSet wants those that it has.
	wanted int32
	// spare is how many of a budget's Pods may be missing while it still allows an eviction.
	spare   int32
	pods    []*pod
	leftOut bool
}

// readGroups needs the Pods. It counts those, and not a status, which is only as new as the controller manager is alive.
func (s *snapshot) readGroups(ctx context.Context) error {
	type owner struct{ kind, namespace, name string }
	owned, inNamespace := map[owner][]*pod{}, map[string][]*pod{}
	for _, p := range s.pods {
		key := owner{p.ownerKind, p.namespace, p.ownerName}
		owned[key], inNamespace[p.namespace] = append(owned[key], p), append(inNamespace[p.namespace], p)
	}
	add := func(kind string, o metav1.Object, wanted int32) *group {
		g := &group{kind: kind, namespace: o.GetNamespace(), name: o.GetName(), wanted: wanted, leftOut: isLeftOut(o) || s.leavesOutNamespace(o.GetNamespace())}
		g.pods, s.groups = owned[owner{kind, g.namespace, g.name}], append(s.groups, g)
		for _, p := range g.pods {
			p.leftOut = p.leftOut || g.leftOut
		}
		return g
	}
	return errors.Join(
		each(ctx, s.reader, &appsv1.StatefulSetList{}, func(o *appsv1.StatefulSet) { add(statefulSet, o, ptr.Deref(o.Spec.Replicas, 1)) }),
		each(ctx, s.reader, &appsv1.DeploymentList{}, func(o *appsv1.Deployment) { add(deployment, o, ptr.Deref(o.Spec.Replicas, 1)) }),
		each(ctx, s.reader, &appsv1.DaemonSetList{}, func(o *appsv1.DaemonSet) { add(daemonSet, o, 0) }),
		each(ctx, s.reader, &policyv1.PodDisruptionBudgetList{}, func(o *policyv1.PodDisruptionBudget) {
			g := add(budget, o, o.Status.ExpectedPods)
			g.spare = max(0, o.Status.ExpectedPods-o.Status.DesiredHealthy-1)
			selector, err := metav1.LabelSelectorAsSelector(o.Spec.Selector)
			g.pods = where(inNamespace[o.Namespace], func(p *pod) bool { return err == nil && selector.Matches(p.labels) })
		}),
	)
}

func where(pods []*pod, match func(*pod) bool) (matching []*pod) {
	for _, p := range pods {
		if match(p) {
			matching = append(matching, p)
		}
	}
	return matching
}

func count(pods []*pod, match func(*pod) bool) int32 { return int32(len(where(pods, match))) }

func isReady(p *pod) bool { return p.ready }

// on returns a filter for the Pods on some Nodes.
func on(nodes sets.Set[string]) func(*pod) bool {
	return func(p *pod) bool { return nodes.Has(p.node) }
}

// finding is about the group, and names the first of these Pods that is not ready.
func (g *group) finding(problem Problem, pods []*pod) Finding {
	f := Finding{Problem: problem, Namespace: g.namespace, Kind: g.kind, Name: g.name}
	if unready := where(pods, func(p *pod) bool { return !p.ready }); len(unready) > 0 {
		f.Pod = unready[0].name
	}
	return f
}
