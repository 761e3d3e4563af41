package controlplane

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
)

// CheckQuorum refuses an edit after which a running control plane no longer outlives the loss of any one domain. It compares the domains
// as if none were evacuated, since an evacuation answers a loss that has happened.
func (s Situation) CheckQuorum(old *cluster.State) field.ErrorList {
	l := s.Topology.Layout
	running := len(s.Members) > 0 || old.Cluster.Spec.ControlPlaneRef.IsDefined()
	if !running || l.AllowQuorumRisk || len(l.Offered()) == 0 || s.Lever() == Hosted || s.Lever() == Immobile {
		return nil
	}
	was, is := s.spreadOf(old), s.spreadOf(s.Topology)
	if !survives(was) || survives(is) || size(is) == 0 {
		return nil
	}
	const risk = "so that losing one domain could cost etcd its quorum; keep 3 or more replicas over 3 or more domains, or set placement.allowQuorumRisk: true if you mean this"
	lost := slices.DeleteFunc(slices.Sorted(maps.Keys(was)), func(domain string) bool { return slices.Contains(l.Offered(), domain) })
	if len(lost) == 0 {
		return field.ErrorList{refusal.QuorumRisk.Forbidden(field.NewPath("spec", "topology", "controlPlane", "replicas"),
			"the running control plane would have %s in %s, %s", words.Count(size(is), "Machine"), words.List(l.Offered()), risk)}
	}
	return field.ErrorList{refusal.QuorumRisk.Forbidden(placement.Path.Child("failureDomains"),
		"the running control plane would lose %s and be left with %s, %s", words.List(lost), words.List(l.Offered()), risk)}
}

// spreadOf counts the members that a Cluster asks for in each domain. If it names no domain, they are where they are.
func (s Situation) spreadOf(t *cluster.State) map[string]int32 {
	if domains := t.Layout.Offered(); len(domains) > 0 {
		return placement.SplitEvenly(ptr.Deref(t.Cluster.Spec.Topology.ControlPlane.Replicas, int32(len(s.Members))), domains, "", nil)
	}
	counts := map[string]int32{}
	for _, m := range s.Members {
		counts[m.Spec.FailureDomain]++
	}
	return counts
}

func survives(counts map[string]int32) bool { return placement.Quorum(size(counts), counts) }

func size(counts map[string]int32) (n int32) {
	for _, count := range counts {
		n += count
	}
	return n
}
