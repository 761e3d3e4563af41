package controlplane

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/words"
)

func isRequested(m *clusterv1.Machine) bool { return metav1.HasAnnotation(m.ObjectMeta, marks.Replace) }

// WithRequests counts the members whose replacement the user has asked for among the stale ones, where faultline can replace them.
func (s Situation) WithRequests() Situation {
	for _, m := range s.Members {
		if isRequested(m) && s.Lever() == Rollout {
			s.Stale = s.Stale.Union(sets.New(m.Name))
		}
	}
	return s
}

// DescribeReplacement says what follows if the user asks for a member to be replaced, or why faultline cannot do that.
func (s Situation) DescribeReplacement(m *clusterv1.Machine) ([]string, error) {
	if s.Lever() != Rollout {
		return nil, fmt.Errorf("faultline cannot replace this control plane's Machines, since %s", cmp.Or(s.reason(), s.Limits.Immobile))
	}
	if i := slices.IndexFunc(s.Members, func(m *clusterv1.Machine) bool { return !cluster.IsAvailable(m) }); i >= 0 {
		return nil, fmt.Errorf("a control plane adds no Machine while %s is not available; faultline status says what it waits for", s.Members[i].Name)
	}
	s.Stale = s.Stale.Union(sets.New(m.Name))
	_, landings := s.layout().trigger(s.member(m.Name))
	lines := []string{
		fmt.Sprintf("The control plane gets a new Machine in %s. Once that is available, %s is deleted.", landings[0], m.Name),
		fmt.Sprintf("The new Machine has the control plane's present template, with Kubernetes %s.", s.Topology.Cluster.Spec.Topology.Version),
	}
	if len(landings) > 1 {
		lines[0] = fmt.Sprintf("The control plane gets a new Machine, and once that is available, %s is deleted. It chooses among %s, "+
			"and faultline replaces a new Machine that leaves it uneven.", m.Name, words.List(landings))
	}
	return lines, nil
}
