package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

// spilling is a pool of 3 over a, b and c, in some of which machines never come.
func spilling(broken ...string) scene.Cluster {
	placement := abc + "workerPools: [{name: p, class: worker, replicas: 3, spillOverAfterSeconds: 10}]"
	for _, domain := range broken {
		placement = strings.Replace(placement, "{name: "+domain, "{"+scene.NeverStarts+", name: "+domain, 1)
	}
	return scene.Cluster{Placement: placement}
}

func availableWorkers(state *live.State) (n int32) {
	for _, md := range state.Deployments {
		n += ptr.Deref(md.Status.AvailableReplicas, 0)
	}
	return n
}

// A third Cluster is the clock: once it has come up and spilled, the others have had the time to do more.
func TestAPoolSpillsOutOfABrokenDomainAndOnlyIntoOneThatWorks(t *testing.T) {
	scene.Extra(t, "it is slow, and the model has the same steps")
	t.Parallel()
	s := scene.New(t, management)
	hopeless := s.Of("hopeless")
	s.ApplyClass(s.BreakableDevClass())
	s.Apply(strings.Replace(spilling("a", "b", "c").String(), "name: c\n", "name: hopeless\n", 1))
	s.Apply(spilling("c").String())
	settle := func(s *scene.Scene, available int32, machines int) {
		s.Await(fmt.Sprint(available, " of ", machines, " to be available"), func(state *live.State) error {
			if n := len(strings.Fields(state.Layout()["p"])); availableWorkers(state) != available || n != machines {
				return fmt.Errorf("%d of %d are", availableWorkers(state), n)
			}
			return nil
		})
	}
	settle(hopeless, 0, 3)
	settle(s, 3, 4)
	s.Keep(3, "p")
	assert.Regexp(t, `the pool p has spilled 1 machine from c to [ab] since 20`, s.Status("has spilled"))
	s.Event("c", "the pool p has spilled 1 machine from c")

	spilled, journal := s.State(), s.Journal()
	s.Apply(strings.Replace(spilling("c").String(), "name: c\n", "name: witness\n", 1))
	s.Event("witness", "has spilled")
	assert.Empty(t, journal.Domains(), "it stays still")
	assert.Equal(t, "a b c", hopeless.State().Layout()["p"], "where no domain works, no Machine is added")

	s.Apply(spilling().String())
	after := s.Expect(scene.Layout{cp: "a", "p": "a b c"})
	assert.Equal(t, 1, journal.Made())
	assert.Len(t, spilled.Gone(after), 2, "the Machine that never came, and the one that stood in for it")
}
