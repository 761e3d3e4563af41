package controlplane

import "github.com/capi-faultline/faultline/internal/topology"

// Limits are what a provider keeps the control plane from doing.
type Limits struct {
	// Immobile says why the control plane cannot follow its domains at all.
	Immobile string
	// Lagging says why the provider's status may never come to agree with them.
	Lagging string
}

// Lever says whether faultline rolls a control plane that is out of balance, and if not, why not.
type Lever int

const (
	// Rollout is for a control plane that faultline rolls.
	Rollout Lever = iota
	// Immobile is for one whose provider does not let it follow its domains.
	Immobile
	// OtherKind is for one that is not a KubeadmControlPlane.
	OtherKind
	// Pinned is for one whose topology has its own rollout.after, which Cluster API would put back.
	Pinned
	// Disabled is for one with rebalanceControlPlane: false.
	Disabled
)

// LeverOf is the one answer to whether faultline rolls a Cluster's control plane.
func LeverOf(t *topology.Topology, limits Limits) Lever {
	switch {
	case limits.Immobile != "":
		return Immobile
	case t.ClusterClass.Spec.ControlPlane.TemplateRef.Kind != "KubeadmControlPlaneTemplate":
		return OtherKind
	case !t.Cluster.Spec.Topology.ControlPlane.Rollout.After.IsZero():
		return Pinned
	case !t.Layout.Rebalances():
		return Disabled
	}
	return Rollout
}
