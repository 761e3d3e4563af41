package workload

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Baseline says how ready each workload that had Pods in a domain was before its turn, by a digest of its name.
// It is nil if that is not known.
type Baseline map[string]readiness

// readiness is how many of a workload's Pods are ready, and how many more it wants. It is an array to keep the mark small.
type readiness [2]int32

func (r readiness) ready() int32   { return r[0] }
func (r readiness) missing() int32 { return r[1] }

// digest stands for a name in a mark, which may have to hold thousands.
func digest(name ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(name, "/")))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

func (g *group) digest() string { return digest(g.kind, g.namespace, g.name) }

// judged returns the Pods by which a workload is judged after a turn on these Nodes, and how ready those are.
func (g *group) judged(nodes sets.Set[string]) ([]*pod, readiness) {
	pods, wanted := g.pods, g.wanted
	if g.kind == daemonSet {
		pods = where(pods, on(nodes))
		wanted = int32(len(pods))
	}
	ready := count(pods, isReady)
	return pods, readiness{ready, max(0, wanted-ready)}
}

// baseline is taken before a turn on these Nodes.
func (s *snapshot) baseline(nodes sets.Set[string]) Baseline {
	baseline := Baseline{}
	for _, g := range s.groups {
		if g.kind != budget && slices.ContainsFunc(g.pods, on(nodes)) {
			_, baseline[g.digest()] = g.judged(nodes)
		}
	}
	return baseline
}

// shortElsewhere finds the StatefulSets and budgets that a turn on these Nodes would take a ready Pod from, while they lack another.
// A Pod on one of the removed Nodes is at stake too.
func (s *snapshot) shortElsewhere(nodes, removed sets.Set[string]) (findings []Finding) {
	onEither := on(nodes.Union(removed))
	for _, g := range s.groups {
		if g.leftOut || g.kind != statefulSet && g.kind != budget {
			continue
		}
		here, elsewhere := where(g.pods, on(nodes)), where(g.pods, func(p *pod) bool { return !nodes.Has(p.node) })
		atStake := slices.ContainsFunc(g.pods, func(p *pod) bool { return onEither(p) && p.ready && !p.leftOut })
		missing := g.wanted - int32(len(here)) - count(elsewhere, isReady)
		if atStake && missing > g.spare {
			findings = append(findings, g.finding(ShortElsewhere, elsewhere))
		}
	}
	return findings
}

// notRecovered finds the workloads that are less ready than they were before the turn that has made these Nodes.
func (s *snapshot) notRecovered(nodes sets.Set[string], baseline Baseline) (findings []Finding) {
	for _, g := range s.groups {
		if g.leftOut || g.kind == budget {
			continue
		}
		pods, now := g.judged(nodes)
		before, recorded := baseline[g.digest()]
		var worse bool
		switch {
		case recorded && g.kind == daemonSet:
			worse = before.ready() > 0 && now.missing() > before.missing()
		case recorded:
			// It may have been scaled meanwhile, in either direction.
			worse = now.ready() < before.ready() && now.missing() > before.missing()
		case g.kind == daemonSet:
			worse = now.missing() > 0
		case baseline == nil:
			// Nothing tells what was broken before, or where a Pod that cannot be scheduled has come from.
			worse = now.missing() > 0 && slices.ContainsFunc(pods, func(p *pod) bool { return nodes.Has(p.node) || p.node == "" })
		}
		if worse {
			findings = append(findings, g.finding(NotRecovered, pods))
		}
	}
	return findings
}
