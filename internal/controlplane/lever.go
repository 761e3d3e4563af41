package controlplane

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/patches"
)

// Lever says whether faultline moves a control plane that is out of balance, and if not, why not.
type Lever int

const (
	// Rollout is for a control plane that faultline moves.
	Rollout Lever = iota
	// Hosted is for one that has no Machines.
	Hosted
	// Immobile is for one whose provider does not let it follow its domains.
	Immobile
	// OtherKind is for one that lacks the levers.
	OtherKind
	// Pinned is for one whose topology has its own rollout.after, which Cluster API would put back.
	Pinned
	// Disabled is for one with rebalanceControlPlane: false.
	Disabled
	// Unasked is for one that format 1 left alone, until its domains are edited, so that an upgrade of faultline replaces nothing.
	Unasked
	// Kept is for one that has a member in a domain that is evacuated with --keep-control-plane. Only a Situation knows that.
	Kept
)

// LeverOf is the one answer to whether faultline moves a Cluster's control plane.
func LeverOf(t *cluster.State, limits patches.ControlPlaneLimits) Lever {
	switch {
	case t.Layout.ControlPlaneMachine.Empty():
		return Hosted
	case limits.Immobile != "":
		return Immobile
	case !Kubeadm.IsOf(t) && !K3s.IsOf(t):
		return OtherKind
	case !t.Cluster.Spec.Topology.ControlPlane.Rollout.After.IsZero():
		return Pinned
	case !t.Layout.Rebalances():
		return Disabled
	case NewlyMovable(t) != "" && t.Layout.RebalanceControlPlane == nil && !metav1.HasAnnotation(t.Cluster.ObjectMeta, marks.Follows):
		return Unasked
	}
	return Rollout
}

// NewlyMovable words a control plane that the release of format 1 never moved. It returns "" for any other.
func NewlyMovable(t *cluster.State) string {
	switch kind := t.Layout.Infrastructure.Kind; {
	case K3s.IsOf(t):
		return "a " + K3s.Kind
	case kind == "Metal3ClusterTemplate" || kind == "ScalewayClusterTemplate":
		return "a control plane on " + strings.TrimSuffix(kind, "ClusterTemplate")
	}
	return ""
}

// IsOf reports whether a Cluster's control plane is of this kind.
func (k Kind) IsOf(t *cluster.State) bool {
	return t.ClusterClass.Spec.ControlPlane.TemplateRef.Kind == k.Kind+clusterv1.TemplateSuffix
}

// Offered returns the domains that the provider offers the control plane, sorted.
func Offered(cluster *clusterv1.Cluster) []string {
	var offered []string
	for _, domain := range cluster.Status.FailureDomains {
		if ptr.Deref(domain.ControlPlane, false) {
			offered = append(offered, domain.Name)
		}
	}
	slices.Sort(offered)
	return offered
}
