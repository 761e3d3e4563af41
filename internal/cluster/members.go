package cluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
)

// Placed is what faultline has given one of the control plane's Machines. It is zero for one that faultline has not placed.
type Placed struct {
	// Domain is empty if faultline has left the choice to the control plane.
	Domain string `json:"domain,omitempty"`
	// Settings is the digest of the controlPlaneMachineSpec that it has merged.
	Settings string `json:"settings,omitempty"`
}

// PlacedOf reads the mark of a Machine or of an infrastructure machine.
func PlacedOf(object metav1.Object) Placed {
	placed, _ := marks.ReadJSON[Placed](object.GetAnnotations(), marks.Placed)
	return placed
}

// HasMemberSettings reports whether a Machine was created with a controlPlaneMachineSpec.
func HasMemberSettings(m *clusterv1.Machine) bool { return PlacedOf(m).Settings != "" }

// PlacesMembers reports whether a Cluster has the label that brings its control plane's new Machines to faultline.
func PlacesMembers(object *clusterv1.Cluster) bool {
	_, has := object.Spec.Topology.ControlPlane.Metadata.Labels[marks.PlacesMembers]
	return has
}

// SetPlacesMembers adds or removes that label.
func (s *State) SetPlacesMembers(places bool) {
	s.Layout.PlacesMembers = places
	metadata := &s.Cluster.Spec.Topology.ControlPlane.Metadata
	if places {
		metadata.Labels = labels.Merge(metadata.Labels, labels.Set{marks.PlacesMembers: "true"})
	} else if PlacesMembers(s.Cluster) {
		if delete(metadata.Labels, marks.PlacesMembers); len(metadata.Labels) == 0 {
			metadata.Labels = nil // Cluster API refuses empty metadata
		}
	}
}
