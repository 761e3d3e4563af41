package workload

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// drain evicts the Pods that can leave these Nodes, and finds those that are still there.
func (s *snapshot) drain(ctx context.Context, c client.Client, nodes sets.Set[string]) (findings []Finding, err error) {
	if err := s.readWorkloads(ctx); err != nil {
		return nil, err
	}
	for _, p := range where(s.pods, on(nodes)) {
		switch {
		case p.staysOnNode || !s.node(p.node).Spec.Unschedulable:
			// Its successor would come back to this Node.
		case p.terminating && s.isSilent(p.node):
			// It ends only when its Node answers again.
		case p.terminating:
			findings = append(findings, p.finding(NotEvicted))
		case p.ownerKind == "":
			findings = append(findings, p.finding(NoController))
		default:
			findings = append(findings, s.evict(ctx, c, p))
		}
	}
	return findings, nil
}

// evict returns why the Pod is still there. The next look finds out whether it has ended.
func (s *snapshot) evict(ctx context.Context, c client.Client, p *pod) Finding {
	object := metav1.ObjectMeta{Namespace: p.namespace, Name: p.name}
	// A StatefulSet's next Pod has the same name, and may be on another Node.
	eviction := &policyv1.Eviction{ObjectMeta: object, DeleteOptions: metav1.NewPreconditionDeleteOptions(string(p.uid))}
	err := c.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: object}, eviction)
	if err == nil {
		log.FromContext(ctx).Info("Took an action", "action", "Evict", "kind", "Pod", "object", klog.KRef(p.namespace, p.name))
	}
	for _, g := range s.groups {
		if apierrors.IsTooManyRequests(err) && g.kind == budget && slices.Contains(g.pods, p) {
			return Finding{Problem: BudgetRefuses, Namespace: p.namespace, Kind: budget, Name: g.name, Pod: p.name}
		}
	}
	return p.finding(NotEvicted)
}
