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
				require.Empty(t, s.finish(), layout)
				originals := slices.DeleteFunc(s.goneNames(), func(name string) bool { return strings.HasPrefix(name, "new-") })
				require.Equal(t, []string{named.Name}, originals, layout)
			}
		}
	}
}

func TestARequestMovesNoControlPlaneThatFaultlineLeavesAlone(t *testing.T) {
	s := atRest(t, "a b c")
	s.Members[0].Annotations = map[string]string{marks.Replace: ""}
	assert.Equal(t, 1, s.read().Moves())

	s.State.Layout.RebalanceControlPlane = new(false)
	assert.Zero(t, s.read().Moves())
}
