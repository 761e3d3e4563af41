package review

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/patches"
)

// ControlPlane is a Cluster's control plane as its engine sees it, with what is known of its provider.
// It has no Object until a Survey has read that.
type ControlPlane struct {
	controlplane.Situation
	State  *cluster.State
	Limits patches.ControlPlaneLimits
	Quirks patches.ProviderQuirks
}

// NewControlPlane describes the control plane of a Cluster that has these members.
func NewControlPlane(s *cluster.State, members []controlplane.Member) ControlPlane {
	limits := patches.Limits(s.Layout)
	c := ControlPlane{State: s, Limits: limits, Quirks: patches.Quirks(s.Layout)}
	kind, _ := s.ControlPlaneKind()
	c.Situation = controlplane.Situation{
		Members:    members,
		ByReplicas: kind.ByReplicas(),
		Placed:     s.Layout.PlacesMembers,
		Blocker:    blockerOf(s, limits, members),
		Domains:    s.Layout.ControlPlane,
		Evacuated:  s.Layout.Evacuated,
		Unsteady:   slices.Concat(s.Held, evacuation.Returning(s.Cluster)),
		Provider: controlplane.Provider{
			Offered: cluster.OfferedDomains(s.Cluster), MayOmitDomains: limits.Lagging != "", KeepsDomains: c.Quirks.KeepsDomains, TakesAny: limits.TakesAny,
		},
		ClusterPaused:  s.IsPaused(),
		Closed:         s.Closure.IsClosed(),
		TopologySeen:   cluster.IsSeen(s.Cluster),
		UpgradePending: s.ControlPlaneAwaitsUpgrade(),
		TopologyAfter:  s.Cluster.Spec.Topology.ControlPlane.Rollout.After.Time,
		Now:            s.Live.Now,
		StuckAfter:     s.Live.StuckAfter,
	}
	for _, domain := range s.Layout.WithMemberSettings() {
		c.Settings += s.Layout.MemberDigest(domain)
	}
	// Only the user can have such a provider offer another domain, and an evacuation does not wait for that.
	if usable := c.UsableDomains(); c.Placed && patches.CannotBeSteered(s.Layout) && c.IsEvacuating() && len(usable) > 0 {
		c.Domains = usable
	}
	return c
}

// blockerOf is the one answer to whether faultline moves a Cluster's control plane.
func blockerOf(s *cluster.State, limits patches.ControlPlaneLimits, members []controlplane.Member) controlplane.Blocker {
	kind, known := s.ControlPlaneKind()
	hasAsked := s.Layout.RebalanceControlPlane != nil || metav1.HasAnnotation(s.Cluster.ObjectMeta, marks.Follows)
	if kind.ByReplicas() {
		hasAsked = s.Cluster.Annotations[marks.Follows] == followsByReplicas
	}
	switch {
	case !s.HasControlPlaneMachines():
		return controlplane.Hosted
	case limits.Immobile != "":
		return controlplane.Immobile
	case len(leftInPlace(s, members)) > 0:
		return controlplane.LeftInPlace
	case !known:
		return controlplane.UnsupportedKind
	case !s.Cluster.Spec.Topology.ControlPlane.Rollout.After.IsZero():
		return controlplane.UsersRolloutAfter
	case !s.Layout.Rebalances():
		return controlplane.Disabled
	case kind.ByReplicas() && s.ControlPlaneReplicas() == nil:
		return controlplane.Unsized
	case newlyMovable(s) != "" && !hasAsked:
		return controlplane.NotYetEdited
	}
	return controlplane.NoBlocker
}

// leftInPlace lists the domains that are evacuated with --keep-control-plane, and that have a member.
func leftInPlace(s *cluster.State, members []controlplane.Member) []string {
	return slices.DeleteFunc(s.Terms.Where(func(term evacuation.Term) bool { return term.KeepControlPlane }), func(domain string) bool {
		return !slices.ContainsFunc(members, func(m controlplane.Member) bool { return m.Domain == domain })
	})
}

// newlyMovable names a control plane that an earlier release never moved. It returns "" for any other.
func newlyMovable(s *cluster.State) string {
	switch kind := s.Layout.Infrastructure.Kind; {
	case s.ControlPlaneKindName() != cluster.Kubeadm.Kind:
		return "the kind " + s.ControlPlaneKindName()
	case kind == "Metal3ClusterTemplate" || kind == "ScalewayClusterTemplate":
		return "a control plane on " + strings.TrimSuffix(kind, "ClusterTemplate")
	}
	return ""
}

func movesControlPlane(old, next *cluster.State) bool {
	return !slices.Equal(old.Layout.ControlPlane, next.Layout.ControlPlane)
}
