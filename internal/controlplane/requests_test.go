package controlplane_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/capi-faultline/faultline/internal/marks"
)

func TestAMemberIsReplacedByName(t *testing.T) {
	for _, layout := range []string{"a b c", "a b c a b"} {
		for i := range strings.Fields(layout) {
			for range 10 { // the picker breaks ties by chance
				s := simulate(t, layout, "a", "b", "c")
				named := s.Members[i]
				named.Annotations = map[string]string{marks.Replace: ""}
				s.Situation = s.WithRequests()
				require.Empty(t, s.finish(), layout)
				originals := slices.DeleteFunc(s.goneNames(), func(name string) bool { return strings.HasPrefix(name, "new-") })
				require.Equal(t, []string{named.Name}, originals, layout)
			}
		}
	}
}

func TestARequestSaysWhereTheNewMemberLandsOrWhyThereIsNone(t *testing.T) {
	s := atRest(t, "a b c")
	lines, err := s.DescribeReplacement(s.Members[0])
	require.NoError(t, err)
	assert.Equal(t, "The control plane gets a new Machine in a. Once that is available, cp-0 is deleted.", lines[0])

	s.Topology.Layout.RebalanceControlPlane = new(false)
	s.Members[0].Annotations = map[string]string{marks.Replace: ""}
	_, err = s.DescribeReplacement(s.Members[0])
	require.EqualError(t, err, "faultline cannot replace this control plane's Machines, since rebalanceControlPlane is false")
	assert.Zero(t, s.WithRequests().Moves())
}
