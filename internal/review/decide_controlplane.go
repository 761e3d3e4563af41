package review

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/patches"
)

// followsByReplicas is the value of marks.Follows that lets faultline move RKE2's and Talos's control planes. Format 2 may have "true" for them, to no effect.
const followsByReplicas = "all"

// decideControlPlane writes into the Cluster what its control plane needs stored.
func (c *change) decideControlPlane() {
	c.decidePlacing()
	c.decideExtraReplica()
	follows := c.old.Cluster.Annotations[marks.Follows]
	switch kind, known := c.next.ControlPlaneKind(); {
	case !known || !c.asksToFollow():
	case kind.ByReplicas():
		follows = followsByReplicas
	case !c.isNew() && newlyMovable(c.next) != "" && c.editsControlPlane():
		follows = "true"
	}
	marks.Set(c.object, marks.Follows, follows)
	marks.Set(c.object, marks.Redefined, strings.Join(c.redefinition.pending, ","))
}

// asksToFollow reports whether this write says where the control plane belongs. An upgrade of faultline is no such write, and so moves nothing.
func (c *change) asksToFollow() bool {
	// A Cluster that has come before its ClusterClass is first reviewed as a stored one.
	isYetToBeCreated := !c.old.Cluster.Spec.ControlPlaneRef.IsDefined() && len(c.live.Members()) == 0 && len(c.next.Layout.ControlPlane) > 0
	return isYetToBeCreated || c.editsControlPlane()
}

func (c *change) editsControlPlane() bool {
	turnsOn := ptr.Deref(c.next.Layout.RebalanceControlPlane, false) && !ptr.Deref(c.old.Layout.RebalanceControlPlane, false)
	return movesControlPlane(c.old, c.next) || len(EditedSettings(c.old, c.next)) > 0 || turnsOn
}

// decidePlacing labels the control plane if faultline must place its Machines itself. That one then makes none while faultline is down.
func (c *change) decidePlacing() {
	l, was := c.next.Layout, cluster.PlacesMembers(c.old.Cluster)
	kind, known := c.next.ControlPlaneKind()
	needed := len(l.WithMemberSettings()) > 0 || (patches.CannotBeSteered(l) || kind.PicksAtRandom) && (was || c.asksToFollow())
	// The successors of members that have settings which are gone must still land in their domains. Only the controller's review is sure to see those.
	lingers := was && (c.Mode != Advance || slices.ContainsFunc(c.live.Members(), cluster.HasMemberSettings))
	c.next.SetPlacesMembers(known && patches.CanPlaceMembers(l) && (needed || lingers))
}

// decideExtraReplica follows the Machines in the controller's writes. Every other write keeps the extra replica as it is, whatever size it asks for.
func (c *change) decideExtraReplica() {
	extra := cluster.HasExtraReplica(c.old.Cluster)
	if c.Mode == Advance {
		extra = slices.ContainsFunc(c.live.Members(), cluster.AsksForSurge)
	}
	kind, _ := c.next.ControlPlaneKind()
	cluster.StoreExtraReplica(c.object, c.old.Cluster, extra && kind.ByReplicas())
}
