package workload

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Stranded finds what cannot leave a domain, given the names of its Nodes: the Pods that a volume ties to it, those that
// are stuck on a dead Node, and the StatefulSets that have no majority without it.
func Stranded(ctx context.Context, r client.Reader, names []string) (findings []Finding, err error) {
	s, nodes := &snapshot{reader: r}, sets.New(names...)
	if err := s.readWorkloads(ctx); err != nil {
		return nil, err
	}
	if err := s.readVolumes(ctx); err != nil {
		return nil, err
	}
	for _, p := range s.pods {
		if p.ownerKind == daemonSet || p.node != "" && !nodes.Has(p.node) {
			continue
		}
		if tied, isTied := s.tie(p, nodes); isTied {
			findings = append(findings, tied)
		}
		// Only a StatefulSet waits for a Pod to end before it makes the next, and only a volume stays attached meanwhile.
		if p.terminating && s.isSilent(p.node) && (p.ownerKind == statefulSet || len(p.claims) > 0) {
			stuck := p.finding(StuckTerminating)
			stuck.Node = p.node
			findings = append(findings, stuck)
		}
	}
	for _, g := range s.groups {
		if g.kind == statefulSet && g.losesMajority(nodes) {
			findings = append(findings, g.finding(LosesMajority, nil))
		}
	}
	slices.SortFunc(findings, Finding.compare)
	return findings, nil
}

// tie finds a volume of the Pod's that one of these Nodes can serve, and no other.
func (s *snapshot) tie(p *pod, nodes sets.Set[string]) (Finding, bool) {
	users := []*pod{p}
	for _, claim := range p.claims {
		v, isRestricted := s.volumes[types.NamespacedName{Namespace: p.namespace, Name: claim}]
		if !isRestricted || s.isServedOutside(v, nodes) {
			continue
		}
		for _, name := range sets.List(nodes) {
			if v.isLocalTo(s.node(name), users) {
				return v.finding(LocalVolume, name, users), true
			}
			if v.affinity != nil && v.isServedBy(s.node(name)) {
				return v.finding(ZonalVolume, "", users), true
			}
		}
	}
	return Finding{}, false
}

func (s *snapshot) isServedOutside(v volume, nodes sets.Set[string]) bool {
	for name, node := range s.nodes {
		if v.affinity != nil && !nodes.Has(name) && v.isServedBy(node) {
			return true
		}
	}
	return false
}

// losesMajority passes over a single Pod, and a pair of which one is left: neither has counted on a majority.
func (g *group) losesMajority(nodes sets.Set[string]) bool {
	left := count(g.pods, func(p *pod) bool { return p.ready && !nodes.Has(p.node) })
	needed := g.wanted/2 + 1
	if g.wanted <= 2 {
		needed = g.wanted - 1
	}
	return left < needed && slices.ContainsFunc(g.pods, on(nodes))
}
