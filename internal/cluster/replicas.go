package cluster

import (
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
)

// The topology owns a control plane's replicas, so an extra one has to be stored there. The controller marks the Machine that
// is to be replaced with marks.Surge, and admission adds the replica for as long as a Machine has that mark.

// OwnReplicas returns the size that the user has given the control plane, or nil. One more than a size that any of these versions
// of the Cluster remembers is faultline's number. Any other is the user's.
func OwnReplicas(object *clusterv1.Cluster, earlier ...*clusterv1.Cluster) *int32 {
	replicas := object.Spec.Topology.ControlPlane.Replicas
	for _, version := range append(slices.Clip(earlier), object) {
		if replicas != nil && version.Annotations[marks.OwnReplicas] == strconv.Itoa(int(*replicas)-1) {
			return new(*replicas - 1)
		}
	}
	return replicas
}

// ControlPlaneReplicas is OwnReplicas for a Cluster that has been read.
func (s *State) ControlPlaneReplicas() *int32 { return OwnReplicas(s.Cluster) }

// HasExtraReplica reports whether a Cluster's topology has one of faultline's.
func HasExtraReplica(object *clusterv1.Cluster) bool {
	return metav1.HasAnnotation(object.ObjectMeta, marks.OwnReplicas)
}

// StoreExtraReplica gives the control plane the user's size, or one more. stored is the Cluster that the write replaces.
func StoreExtraReplica(object, stored *clusterv1.Cluster, extra bool) {
	own := OwnReplicas(object, stored)
	object.Spec.Topology.ControlPlane.Replicas = own
	marks.Set(object, marks.OwnReplicas, "")
	if extra && own != nil {
		object.Spec.Topology.ControlPlane.Replicas = new(*own + 1)
		marks.Set(object, marks.OwnReplicas, strconv.Itoa(int(*own)))
	}
}

// AsksForSurge reports whether a Machine is waiting for its successor.
func AsksForSurge(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, marks.Surge) && m.DeletionTimestamp.IsZero()
}

// AtOwnSize returns the control plane as it is without an extra replica. It counts as observed only once none is on its way.
func (c *ControlPlane) AtOwnSize(object *clusterv1.Cluster, members []*clusterv1.Machine) *ControlPlane {
	own := OwnReplicas(object)
	if c == nil || !c.Kind.ByReplicas() || own == nil {
		return c
	}
	sized := *c
	sized.Observed = c.Observed && c.Replicas == *own && IsSeen(object) && !HasExtraReplica(object) && !slices.ContainsFunc(members, AsksForSurge)
	sized.Replicas = *own
	return &sized
}
