package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/patches"
)

func (s Subject) controlPlane() Group {
	g := Group{Kind: ControlPlane, Domains: map[string]Count{}}
	for _, m := range s.State.Live.Members() {
		g.count(m)
	}
	for domain, n := range s.WantedControlPlane() {
		g.want(domain, n, 0)
	}
	return g
}

// WantedControlPlane returns where the control plane's Machines will be. Where its controller chooses by chance, it is one of the outcomes.
func (s Subject) WantedControlPlane() map[string]int32 {
	current, members := map[string]int32{}, s.State.Live.Members()
	for _, m := range members {
		current[m.Spec.FailureDomain]++
	}
	replicas := ptr.Deref(s.State.ControlPlaneReplicas(), int32(len(members)))
	switch {
	case s.ControlPlaneIsImmobile:
		if int(replicas) > len(members) {
			current[""] += replicas - int32(len(members))
		}
		return current
	case s.ControlPlaneStays:
		maps.Copy(current, s.AssumedMembers)
		return s.scaled(current, replicas)
	}
	return placement.SplitEvenly(replicas, s.State.Layout.ControlPlane, s.State.Cluster.Name, current)
}

// scaled returns where the control plane's Machines are once it has its size and none has been replaced: it adds to the
// emptiest of its domains, and takes from outside them, then from the fullest.
func (s Subject) scaled(counts map[string]int32, replicas int32) map[string]int32 {
	domains, size := s.State.Layout.ControlPlane, int32(0)
	for _, n := range counts {
		size += n
	}
	if size == 0 || len(domains) == 0 || replicas > maxMembers {
		return placement.SplitEvenly(replicas, domains, s.State.Cluster.Name, counts)
	}
	byCount := func(a, b string) int { return cmp.Compare(counts[a], counts[b]) }
	for ; size < replicas; size++ {
		counts[slices.MinFunc(domains, byCount)]++
	}
	for ; size > max(replicas, 0); size-- {
		occupied := slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(d string) bool { return counts[d] == 0 })
		if i := slices.IndexFunc(occupied, func(d string) bool { return !slices.Contains(domains, d) }); i >= 0 {
			occupied = occupied[i : i+1]
		}
		counts[slices.MaxFunc(occupied, byCount)]--
	}
	return counts
}

// maxMembers is far above any real control plane. It bounds the work on a Cluster that nothing has validated.
const maxMembers = 1000

// hasMembers is also true of a control plane whose own template, and not its ClusterClass, names its machine template.
func (s Subject) hasMembers() bool {
	return s.State.HasControlPlaneMachines() || len(s.State.Live.Members()) > 0
}

// quorum takes the members to have their domain's settings if settled is true.
func (s Subject) quorum(g Group, settled bool, count func(Count) (members, healthy int32)) *bool {
	var size int32
	healthy := map[string]int32{}
	for domain, c := range g.Domains {
		var members int32
		members, healthy[domain] = count(c)
		size += members
	}
	// Machines that may be anywhere may be in one domain, or in three.
	lacksSettings := func(m *clusterv1.Machine) bool { return !settled && !cluster.HasMemberSettings(m) }
	isPlaced := s.State.Layout.PlacesMembers && !slices.ContainsFunc(s.State.Live.Members(), lacksSettings)
	mayBeAnywhere := patches.IgnoresDomains(s.State.Layout) && !isPlaced || healthy[""] > 0
	if size == 0 || !s.hasMembers() || size >= 3 && mayBeAnywhere {
		return nil
	}
	return new(placement.Quorum(size, healthy))
}
