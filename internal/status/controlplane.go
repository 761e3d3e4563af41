package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/placement"
)

func (s Subject) controlPlane() Group {
	g := Group{Kind: ControlPlane, Domains: map[string]Count{}}
	for _, m := range s.Live.Members() {
		g.count(m)
	}
	for domain, n := range s.WantedControlPlane() {
		g.want(domain, n, 0)
	}
	return g
}

// WantedControlPlane returns where the control plane's Machines will be. Where its controller chooses by chance, it is one of the outcomes.
func (s Subject) WantedControlPlane() map[string]int32 {
	current, members := map[string]int32{}, s.Live.Members()
	for _, m := range members {
		current[m.Spec.FailureDomain]++
	}
	replicas := ptr.Deref(s.Topology.Cluster.Spec.Topology.ControlPlane.Replicas, int32(len(members)))
	switch {
	case s.Immobile:
		if int(replicas) > len(members) {
			current[""] += replicas - int32(len(members))
		}
		return current
	case s.Stays:
		maps.Copy(current, s.Standing)
		return s.scaled(current, replicas)
	}
	return placement.SplitEvenly(replicas, s.Topology.Layout.ControlPlane, s.Topology.Cluster.Name, current)
}

// scaled returns where the control plane's Machines are once it has its size and none has been replaced: it adds to the
// emptiest of its domains, and takes from outside them, then from the fullest.
func (s Subject) scaled(counts map[string]int32, replicas int32) map[string]int32 {
	domains, size := s.Topology.Layout.ControlPlane, int32(0)
	for _, n := range counts {
		size += n
	}
	if size == 0 || len(domains) == 0 || replicas > maxMembers {
		return placement.SplitEvenly(replicas, domains, s.Topology.Cluster.Name, counts)
	}
	byCount := func(a, b string) int { return cmp.Compare(counts[a], counts[b]) }
	for ; size < replicas; size++ {
		counts[slices.MinFunc(domains, byCount)]++
	}
	for ; size > max(replicas, 0); size-- {
		held := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(d string) bool { return counts[d] == 0 })
		if i := slices.IndexFunc(held, func(d string) bool { return !slices.Contains(domains, d) }); i >= 0 {
			held = held[i : i+1]
		}
		counts[slices.MaxFunc(held, byCount)]--
	}
	return counts
}

// maxMembers is far above any real control plane. It bounds the work on a Cluster that nothing has validated.
const maxMembers = 1000

// QuorumAsWanted is QuorumSurvives for when the control plane's machines are where they belong.
func (s Subject) QuorumAsWanted() *bool {
	return s.quorum(s.controlPlane(), func(c Count) (int32, int32) { return c.Wanted, c.Wanted })
}

func (s Subject) quorum(g Group, count func(Count) (members, healthy int32)) *bool {
	var size int32
	healthy := map[string]int32{}
	for domain, c := range g.Domains {
		members, well := count(c)
		size, healthy[domain] = size+members, well
	}
	// Machines that may be anywhere may be in one domain, or in three.
	if size == 0 || s.Topology.Layout.ControlPlaneMachine.Empty() || size >= 3 && (s.Blind || healthy[""] > 0) {
		return nil
	}
	return new(placement.Quorum(size, healthy))
}
