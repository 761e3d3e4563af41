package controlplane_test

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/failuredomains"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

// simulation plays a KubeadmControlPlane, with Cluster API's own pickers, beside faultline.
type simulation struct {
	*situation
	ctx     context.Context
	surge   int
	version string
	made    int
	// gone lists the Machines that were deleted, and fewest is the lowest number that were available.
	gone   []*clusterv1.Machine
	fewest int
}

func simulate(t *testing.T, layout string, domains ...string) *simulation {
	s := &simulation{situation: atRest(t, layout), ctx: logr.NewContext(t.Context(), logr.Discard()), surge: 1}
	s.offer(domains...)
	s.reset(layout)
	return s
}

func (s *simulation) reset(layout string) {
	s.Members, s.gone, s.HasFleetTurn = fixture.ControlPlane(layout), nil, true
	s.fewest = len(s.Members)
	s.Object = &cluster.ControlPlane{Kind: cluster.Kubeadm, Status: controlplane.Status{Observed: true, Replicas: int32(s.fewest), UpToDate: int32(s.fewest)}}
}

// offer makes these the control plane's domains, and evacuates the one named gone.
func (s *simulation) offer(domains ...string) {
	s.State.Layout.ControlPlane, s.State.Layout.Evacuated, s.State.Cluster.Status.FailureDomains = domains, []string{"gone"}, nil
	if slices.Contains(domains, "gone") {
		s.State.Layout.Evacuated = nil
	}
	for _, name := range domains {
		s.State.Cluster.Status.FailureDomains = append(s.State.Cluster.Status.FailureDomains, clusterv1.FailureDomain{Name: name, ControlPlane: new(true)})
	}
}

// faultline writes one decision, and reports whether that changed anything.
func (s *simulation) faultline() bool { return s.write(s.decide().Marks) }

func (s *simulation) write(wanted controlplane.Marks) bool {
	changed := !s.Object.Has(wanted)
	for _, w := range s.Object.Writes(s.Members, wanted) {
		s.carryOut(w, wanted)
	}
	return changed
}

func (s *simulation) carryOut(w cluster.MarkWrite, wanted controlplane.Marks) {
	switch {
	case w.Member == nil:
		s.Object.Observed = s.Object.Observed && s.Object.After.Equal(wanted.After)
		s.Object.After, s.Object.Annotations = wanted.After, cluster.ControlPlaneAnnotations(wanted)
	case w.Value == "":
		delete(w.Member.Annotations, w.Key)
	default:
		metav1.SetMetaDataAnnotation(&w.Member.ObjectMeta, w.Key, w.Value)
	}
}

// add creates a Machine in the domain that the control plane has picked, unless faultline's webhook chooses another.
func (s *simulation) add(picked string) {
	if s.State.Layout.PlacesMembers {
		for _, m := range s.Members {
			meta.RemoveStatusCondition(&m.Status.Conditions, clusterv1.MachineUpToDateCondition)
			if s.isOutdated(m) {
				meta.SetStatusCondition(&m.Status.Conditions, metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionFalse, Reason: clusterv1.MachineNotUpToDateReason})
			}
		}
		picked = s.read().NextDomain()
	}
	s.made++
	m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("new-", s.made), CreationTimestamp: metav1.NewTime(s.Now)}}
	m.Spec.Version, m.Spec.FailureDomain = s.version, picked
	s.Members = append(s.Members, m)
}

func (s *simulation) isOutdated(m *clusterv1.Machine) bool {
	return m.Spec.Version != s.version || m.CreationTimestamp.Time.Before(s.Object.After) && !s.Object.After.After(s.Now)
}

// kubeadm takes one step, and reports whether there was one.
func (s *simulation) kubeadm() bool {
	s.Now = s.Now.Add(2 * time.Second)
	unseen := !s.Object.Observed
	s.Object.Observed = true
	all, offered, replicas := collections.FromMachines(s.Members...), s.State.Cluster.Status.FailureDomains, int(s.Object.Replicas)
	outdated, before := all.Filter(s.isOutdated), s.Object.UpToDate
	s.Object.UpToDate = int32(len(all) - len(outdated))
	switch starting := all.Filter(collections.Not(cluster.IsAvailable), collections.Not(cluster.IsMarkedByUs)); {
	case len(all.Filter(collections.HasDeletionTimestamp)) > 0:
		s.Members = slices.DeleteFunc(s.Members, collections.HasDeletionTimestamp)
	case len(starting) > 0:
		starting.Oldest().Status = fixture.ControlPlane("a")[0].Status
	case len(all) < replicas || len(outdated) > 0 && len(all) < replicas+s.surge:
		s.add(failuredomains.PickFewest(s.ctx, offered, all, all.Difference(outdated)))
	case len(all) > replicas || len(outdated) > 0:
		marked := collections.HasAnnotationKey(clusterv1.DeleteMachineAnnotation)
		choices := []collections.Machines{outdated.Filter(marked), all.Filter(marked), outdated, all}
		eligible := choices[slices.IndexFunc(choices, func(c collections.Machines) bool { return len(c) > 0 })]
		victims := eligible.Filter(collections.Not(collections.InFailureDomains(cluster.OfferedDomains(s.State.Cluster)...)))
		if len(victims) == 0 {
			victims = eligible.Filter(collections.InFailureDomains(failuredomains.PickMost(s.ctx, offered, all, eligible)))
		}
		victims.Oldest().DeletionTimestamp = &metav1.Time{Time: s.Now}
		s.gone, s.fewest = append(s.gone, victims.Oldest()), min(s.fewest, int(cluster.CountAvailable(s.Members)))
	default:
		return unseen || before != s.Object.UpToDate
	}
	return true
}

// finish runs both until neither acts, and says what is wrong with the end.
func (s *simulation) finish() string {
	for steps := 0; ; steps++ {
		if wrote, acted := s.faultline(), s.kubeadm(); !wrote && !acted && !s.faultline() {
			break
		} else if steps > 500 {
			return "it does not end"
		}
	}
	switch wanted := s.marks(); {
	case !even(s.Members, s.State.Layout.ControlPlane):
		return fmt.Sprint("it is not in balance: ", s.notes())
	case wanted != controlplane.Marks{After: wanted.After} || slices.ContainsFunc(s.Members, cluster.IsMarkedByUs):
		return fmt.Sprint("a mark is left: ", wanted)
	case s.fewest < int(s.Object.Replicas)-1+s.surge:
		return fmt.Sprint("only ", s.fewest, " were available")
	}
	return ""
}

func (s *simulation) until(phase controlplane.Phase) {
	for s.faultline(); s.marks().Replacement.Phase != phase; s.faultline() {
		s.kubeadm()
	}
}

// kubeadmAround has the control plane read its spec, lets something else happen, and then has it act on what it has read.
func (s *simulation) kubeadmAround(meanwhile func()) {
	read := s.Object.After
	meanwhile()
	written := s.Object.After
	s.Object.After = read
	s.kubeadm()
	s.Object.After, s.Object.Observed = written, written.Equal(read)
}

func (s *simulation) goneNames() (names []string) {
	for _, m := range s.gone {
		names = append(names, m.Name)
	}
	return names
}

func counts(machines []*clusterv1.Machine) map[string]int32 {
	found := map[string]int32{}
	for _, m := range machines {
		found[m.Spec.FailureDomain]++
	}
	return found
}

// minimum tries every balanced layout, and returns the fewest Machines that one of them cannot keep.
func minimum(have map[string]int32, size int, domains []string) int {
	fewest := size
	for larger := range uint(1 << len(domains)) {
		if bits.OnesCount(larger) == size%len(domains) {
			lost := size
			for i, domain := range domains {
				lost -= min(int(have[domain]), size/len(domains)+int(larger>>i&1))
			}
			fewest = min(fewest, lost)
		}
	}
	return fewest
}

func TestEveryLayoutReplacesTheMinimumAsForecast(t *testing.T) {
	for d := 1; d <= 5; d++ {
		t.Run(fmt.Sprint(d, " domains"), func(t *testing.T) {
			t.Parallel()
			domains, old := []string{"a", "b", "c", "d", "e"}[:d], atRest(t, "").State
			old.Layout.ControlPlane = nil
			s, count := simulate(t, "", domains...), 0
			for n := 1; n <= 7; n++ {
				layouts(n, domains, "", 0, func(layout string) {
					count++
					s.reset(layout)
					if s.surge = min(count%4, 1); count%3 == 0 && n > 1 {
						s.Members[count%(n-1)+1].CreationTimestamp = s.Members[count%(n-1)].CreationTimestamp
					}
					have, forecast := counts(s.Members), strings.Join(s.read().Forecast(old, false), "")
					want := minimum(have, n, domains)
					if (want > 0) != strings.Contains(forecast, fmt.Sprintf(" replaces %d of ", want)) {
						t.Fatalf("%s over %v needs %d, but the forecast is %q", layout, domains, want, forecast)
					}
					shown := n
					for domain, wanted := range placement.SplitEvenly(int32(n), domains, "c", have) {
						shown -= int(min(wanted, have[domain]))
					}
					if problem := s.finish(); problem != "" || len(s.gone) != want || shown != want || !s.Object.After.IsZero() {
						t.Fatalf("%s over %v needs %d; status shows %d, and %v went: %s", layout, domains, want, shown, s.goneNames(), problem)
					}
					if evacuated := int(have["gone"]); int(counts(s.gone[:evacuated])["gone"]) != evacuated {
						t.Fatalf("%s over %v: %v does not begin with the evacuated domain", layout, domains, s.goneNames())
					}
				})
			}
			t.Log(count, "layouts")
		})
	}
}

func TestAnUndoKeepsTheRunningMember(t *testing.T) {
	for phase, want := range map[controlplane.Phase][]string{controlplane.Surging: nil, controlplane.Removing: {"new-1"}} {
		s := simulate(t, "a b gone", "a", "b", "c")
		s.until(phase)
		s.Object.UpToDate = int32(len(s.Members))
		s.offer("a", "b", "c", "gone")
		assert.Empty(t, s.finish())
		assert.Equal(t, want, s.goneNames())
	}
}

func TestAReplacementOutlastsASurgeThatIsOnItsWay(t *testing.T) {
	for name, flicker := range map[string]func(*simulation) (undo func()){
		"the provider offers an earlier list": func(s *simulation) func() {
			status := &s.State.Cluster.Status
			status.FailureDomains = append(status.FailureDomains, clusterv1.FailureDomain{Name: "gone", ControlPlane: new(true)})
			return func() { status.FailureDomains = status.FailureDomains[:3] }
		},
		"a member has no status": func(s *simulation) func() {
			status := s.Members[0].Status
			s.Members[0].Status = clusterv1.MachineStatus{}
			return func() { s.Members[0].Status = status }
		},
	} {
		s := simulate(t, "a b gone", "a", "b", "c")
		s.until(controlplane.Surging)
		s.kubeadmAround(func() {
			undo := flicker(s)
			s.faultline()
			undo()
			s.faultline()
		})
		require.Len(t, s.Members, 4, name)
		assert.True(t, cluster.IsMarkedByUs(s.Members[2]), name)
		s.faultline()
		require.Equal(t, controlplane.Removing, s.marks().Replacement.Phase, name)
		assert.Empty(t, s.finish(), name)
		assert.Equal(t, []string{"cp-2"}, s.goneNames(), name)
	}
}

func TestAnAbandonedReplacementKeepsItsMarkUntilTheSurgeHasEnded(t *testing.T) {
	s := simulate(t, "a b gone", "a", "b", "c")
	s.until(controlplane.Surging)
	abandon := func() { s.write(s.Object.ForEngine().Abandon(len(s.Members), s.Now)) }
	s.kubeadmAround(func() { abandon(); abandon() })
	for abandon(); s.kubeadm(); {
		abandon()
	}
	assert.Equal(t, []string{"cp-2"}, s.goneNames())
	assert.Zero(t, s.marks())
}

func TestARedefinedDomainLosesItsMembersAlone(t *testing.T) {
	for _, layout := range []string{"c a b", "a c b", "a b c", "a c b c a"} {
		for range 20 { // the picker breaks ties by chance
			s := simulate(t, layout, "a", "b", "c")
			s.Stale = sets.New[string]()
			for _, m := range s.Members {
				if m.Spec.FailureDomain == "c" {
					s.Stale.Insert(m.Name)
				}
			}
			require.Empty(t, s.finish(), layout)
			originals := slices.DeleteFunc(s.goneNames(), func(name string) bool { return strings.HasPrefix(name, "new-") })
			require.ElementsMatch(t, sets.List(s.Stale), originals, layout)
			require.LessOrEqual(t, len(s.gone), 2*len(s.Stale), layout)
		}
	}
}

func TestNoInterruptionLeavesAMarkOrTakesTheUsers(t *testing.T) {
	theirs := now.Add(-time.Hour)
	for name, interrupt := range map[string]func(*simulation){
		"an undo":                  func(s *simulation) { s.offer("a", "b", "c", "gone") },
		"an upgrade":               func(s *simulation) { s.version = "next" },
		"scaling":                  func(s *simulation) { s.Object.Replicas, s.fewest = 5, 5 },
		"the user's rollout.after": func(s *simulation) { s.Object.After = theirs },
		"downtime": func(s *simulation) {
			for s.kubeadm() {
				s.Now = s.Now.Add(time.Minute)
			}
		},
	} {
		for _, layout := range []string{"gone a b", "a b gone", "a gone a"} {
			for steps := range 16 {
				s := simulate(t, layout, "a", "b", "c")
				for step := range steps {
					[]func() bool{s.faultline, s.kubeadm}[step%2]()
				}
				interrupt(s)
				after := map[string]time.Time{"the user's rollout.after": theirs}[name]
				if problem := s.finish(); name != "scaling" || !strings.HasPrefix(problem, "only") {
					require.Empty(t, problem, "%s after %d steps of %s", name, steps, layout)
				}
				require.WithinDuration(t, after, s.Object.After, 0, "%s after %d steps of %s", name, steps, layout)
			}
		}
	}

	s := simulate(t, "a a b", "a", "b", "c")
	s.Object.After, s.Members[0].Annotations = now.AddDate(-5, 0, 0), map[string]string{clusterv1.DeleteMachineAnnotation: ""}
	assert.Empty(t, s.finish())
	assert.Equal(t, []string{"cp-0"}, s.goneNames(), "the user's choice counts")
	assert.WithinDuration(t, now.AddDate(-5, 0, 0), s.Object.After, 0, "the earlier rollout.after is back")
}

func TestARolloutThatTheReleaseBeganIsFinished(t *testing.T) {
	s := simulate(t, "a b gone", "a", "b", "c")
	s.Object.After, _ = s.read().Cutoff()
	s.Object.Annotations = map[string]string{api.RebalancingAnnotation: "a,b,c"}
	assert.Equal(t, controlplane.Machines, s.decide().Wait.EndedBy())
	assert.Empty(t, s.finish())
	assert.ElementsMatch(t, []string{"cp-0", "cp-1", "cp-2"}, s.goneNames())
}

func TestAReplacementThatDoesNotHelpIsTheLast(t *testing.T) {
	s := simulate(t, "a b gone", "a", "b", "c")
	s.until(controlplane.Removing)
	s.Members[3].Spec.FailureDomain = "gone"
	assert.Contains(t, s.finish(), "did not help")
	assert.Len(t, s.gone, 1)
}
