package cluster

import (
	"cmp"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// NodeLabelsAnnotation tells the cluster autoscaler the labels of a Node that does not exist yet.
const NodeLabelsAnnotation = "capacity.cluster-autoscaler.kubernetes.io/labels"

// AnnotateNodeLabels gives an entry that annotation, with the labels that faultline gives its domain's Nodes and those that the provider does.
func (s *State) AnnotateNodeLabels(e *entries.Entry) {
	known := labels.Merge(ptr.Deref(s.Layout.Domain(e.FailureDomain), api.FailureDomain{}).NodeLabels, nil)
	if s.Layout.LabelNodes {
		known[api.DomainLabel] = placement.DomainLabelValue(e.FailureDomain)
	}
	// An entry's annotation takes the place of its class's. What the user says of a provider's label stands.
	given, ofProvider := s.AnnotatedNodeLabels(*e), s.ZoneLabels(*e)
	maps.DeleteFunc(ofProvider, func(key, _ string) bool { return strings.Contains(given, key+"=") })
	if known = labels.Merge(ofProvider, known); len(known) > 0 {
		entries.Annotate(e, NodeLabelsAnnotation, placement.JoinLabels(given, known))
	}
}

// AnnotatedNodeLabels returns that annotation as an entry's MachineDeployment gets it.
func (s *State) AnnotatedNodeLabels(e entries.Entry) string {
	return cmp.Or(e.Metadata.Annotations[NodeLabelsAnnotation], s.WorkerClass(e.Class).Metadata.Annotations[NodeLabelsAnnotation])
}

// ZoneLabels returns the labels by which an entry's provider is known to show its domain.
func (s *State) ZoneLabels(e entries.Entry) map[string]string {
	return patches.ZoneLabels(s.MachineKind(e), s.Domain(e))
}
