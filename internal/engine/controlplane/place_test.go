package controlplane_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/marks"
)

// publications are what providers make of the control plane's domains while faultline places its Machines.
var publications = map[string]struct {
	kind    string
	offered func(domains []string) []string
}{
	"its domains":    {"Dev", func(domains []string) []string { return domains }},
	"every zone":     {"AWS", func(domains []string) []string { return append(slices.Clone(domains), "gone", "other") }},
	"the first list": {"OpenStack", func([]string) []string { return []string{"a", "gone"} }},
	"nothing":        {"OpenStack", func([]string) []string { return nil }},
}

// place starts again with a control plane whose Machines faultline places.
func (s *simulation) place(publication, layout string, domains ...string) {
	p, l := publications[publication], s.State.Layout
	s.reset(layout)
	s.offer(p.offered(domains)...)
	l.ControlPlane, l.Evacuated, l.PlacesMembers, l.Infrastructure.Kind = domains, []string{"gone"}, true, p.kind+"ClusterTemplate"
	s.Object.Labels, s.version, s.Stale = map[string]string{marks.PlacesMembers: "true"}, "", sets.New[string]()
}

// eachPlacedLayout tries every layout of up to five members over up to four domains, under every provider.
func eachPlacedLayout(t *testing.T, try func(s *simulation, domains []string) (problem string)) {
	for publication := range publications {
		s := simulate(t, "")
		for d := 1; d <= 4; d++ {
			for n := 1; n <= 5; n++ {
				domains := []string{"a", "b", "c", "d"}[:d]
				layouts(n, domains, "", 0, func(layout string) {
					s.place(publication, layout, domains...)
					if problem := try(s, domains); problem != "" {
						t.Fatalf("%s over %v, where the provider publishes %s: %s; %v went", layout, domains, publication, problem, s.goneNames())
					}
				})
			}
		}
	}
}

func TestPlacingReplacesTheMinimumWhateverIsPublished(t *testing.T) {
	t.Parallel()
	eachPlacedLayout(t, func(s *simulation, domains []string) string {
		want := minimum(counts(s.Members), len(s.Members), domains)
		if problem := s.finish(); problem != "" || len(s.gone) != want {
			return fmt.Sprint("it needs ", want, " replacements. ", problem)
		}
		return ""
	})
}

func TestAnEditOfOneDomainReplacesItsMembersAlone(t *testing.T) {
	t.Parallel()
	eachPlacedLayout(t, func(s *simulation, domains []string) string {
		if !even(s.Members, domains) {
			return ""
		}
		before := counts(s.Members)
		for _, m := range s.Members {
			if m.Spec.FailureDomain == "a" {
				s.Stale.Insert(m.Name)
			}
		}
		if problem := s.finish(); problem != "" || !s.Stale.Equal(sets.New(s.goneNames()...)) || !maps.Equal(before, counts(s.Members)) {
			return fmt.Sprint("it ends as ", counts(s.Members), ". ", problem)
		}
		return ""
	})
}

// The control plane does all of these by itself, so faultline's controller takes no step.
func TestPlacingKeepsTheSpreadThroughAnUpgradeARemediationAndGrowth(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*simulation){
		"an upgrade":    func(s *simulation) { s.version = "next" },
		"a remediation": func(s *simulation) { s.Members = s.Members[1:] },
		"growth":        func(s *simulation) { s.Object.Replicas += 2 },
	} {
		eachPlacedLayout(t, func(s *simulation, domains []string) string {
			if !even(s.Members, domains) {
				return ""
			}
			size := len(s.Members)
			for change(s); s.kubeadm(); {
				// Three members never share a domain while there are enough of those.
				if atSize := len(s.Members) == int(s.Object.Replicas); atSize && size <= 3 && !even(s.Members, domains) {
					return fmt.Sprint(name, " passes through ", counts(s.Members))
				}
			}
			if !even(s.Members, domains) || len(s.gone) > size {
				return fmt.Sprint(name, " ends as ", counts(s.Members))
			}
			return ""
		})
	}
}

func TestOnAWSAMemberGoesOnlyWhereTheLoadBalancerReaches(t *testing.T) {
	s := simulate(t, "")
	unreached := func(d clusterv1.FailureDomain) bool { return d.Name == "c" }
	s.place("every zone", "a a b", "a", "b", "c")
	s.State.Cluster.Status.FailureDomains = slices.DeleteFunc(s.State.Cluster.Status.FailureDomains, unreached)
	assert.Contains(t, s.finish(), "add a subnet there to controlPlaneLoadBalancer.subnets")
	assert.Empty(t, s.gone)

	s.reset("a gone b")
	s.Object.Labels = map[string]string{marks.PlacesMembers: "true"}
	require.True(t, strings.HasPrefix(s.finish(), "it is not in balance"))
	assert.Equal(t, []string{"cp-1"}, s.goneNames(), "an evacuation does not wait for c")
	assert.Zero(t, counts(s.Members)["c"])
}

func TestNothingIsReplacedUntilTheControlPlaneHasTheLabel(t *testing.T) {
	s := simulate(t, "")
	s.place("every zone", "a b gone", "a", "b", "c")
	s.Object.Labels = nil
	assert.Contains(t, s.finish(), "once Cluster API has reconciled the topology")
	assert.Zero(t, s.made)
}

func TestASecondEditDuringAReplacementIsFollowedToo(t *testing.T) {
	s := simulate(t, "")
	s.place("nothing", "a b c", "a", "b", "c")
	edit := func(domain, member string) {
		s.State.Layout.Domain(domain).ControlPlaneMachineSpec = map[string]json.RawMessage{"size": []byte("1")}
		s.Stale.Insert(member)
	}
	edit("a", "cp-0")
	s.until(controlplane.Removing)
	edit("b", "cp-1")
	assert.Empty(t, s.finish())
	assert.Equal(t, []string{"cp-0", "cp-1"}, s.goneNames())
}

func TestOnlyAnEvacuationAndARequestMoveAMemberWhileTheScheduleIsClosed(t *testing.T) {
	s := simulate(t, "a a a gone b", "a", "b", "c")
	s.State.Closure = schedule.Closure{Cause: schedule.OutsideWindows, Opens: now.Add(time.Hour)}
	s.Members[4].Annotations = map[string]string{marks.Replace: "2021-01-01T00:00:00Z"}
	assert.Contains(t, s.finish(), "the control plane is not spread over a, b, c before 2021-01-01T01:00:00Z, since no window is open")
	assert.Equal(t, []string{"cp-3", "cp-4"}, s.goneNames())
	assert.False(t, s.decide().Wait.IsActive())

	s.State.Closure = schedule.Closure{}
	assert.Empty(t, s.finish())
}
