package controlplane

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/topology"
)

// Limits are what a provider keeps the control plane from doing.
type Limits struct {
	// Immobile says why the control plane cannot follow its domains at all.
	Immobile string
	// Lagging says why the provider's status may never come to agree with them.
	Lagging string
}

// Quirks are what a provider does when a live Cluster is edited.
type Quirks struct {
	// KeepsDomains says that it goes on offering a domain that is withdrawn. Otherwise Lagging concerns only new ones.
	KeepsDomains bool
	// BalancesByCount says that its load balancer follows the control plane's domains only when their number changes.
	BalancesByCount bool
	// Stalls says what happens when a machine template that is in use changes.
	Stalls string
}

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
	// Unasked is for k3s's until its domains are edited, so that an upgrade of faultline replaces nothing.
	Unasked
	// Kept is for one that has a member in a domain that is evacuated with --keep. Only a Situation knows that.
	Kept
)

// LeverOf is the one answer to whether faultline moves a Cluster's control plane.
func LeverOf(t *topology.Topology, limits Limits) Lever {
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
	case K3s.IsOf(t) && t.Layout.RebalanceControlPlane == nil && !metav1.HasAnnotation(t.Cluster.ObjectMeta, topology.FollowsAnnotation):
		return Unasked
	}
	return Rollout
}

// IsOf reports whether a Cluster's control plane is of this kind.
func (k Kind) IsOf(t *topology.Topology) bool {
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
