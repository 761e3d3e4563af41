package controlplane_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/failuredomains"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// byReplicas plays a control plane without rollout.after, and the topology that owns its replicas. It checks nobody's health
// before it adds or removes a Machine, so whatever keeps the quorum here is faultline's doing.
type byReplicas struct {
	*simulation
	size int32
	// failing says that a new Machine never becomes available.
	failing bool
}

func (s *simulation) byReplicas(kind cluster.ControlPlaneKind, layout string, domains ...string) *byReplicas {
	s.place("its domains", layout, domains...)
	s.State.Layout.PlacesMembers, s.Object.Kind = kind.PicksAtRandom, kind
	s.State.ClusterClass.Spec.ControlPlane.TemplateRef.Kind = kind.Kind + "Template"
	s.State.Cluster.Annotations = map[string]string{marks.Follows: "all"}
	s.State.Cluster.Spec.Topology.ControlPlane.Replicas = new(s.Object.Replicas)
	return &byReplicas{simulation: s, size: s.Object.Replicas}
}

// faultline makes one write, and then crashes: the next one is decided afresh.
func (s *byReplicas) faultline() bool {
	object, d := s.State.Cluster, s.decide()
	if extra := slices.ContainsFunc(s.Members, cluster.AsksForSurge); extra != cluster.HasExtraReplica(object) {
		cluster.StoreExtraReplica(object, object.DeepCopy(), extra)
		return true
	}
	if len(d.Dead) > 0 {
		s.delete(s.Members[slices.IndexFunc(s.Members, func(m *clusterv1.Machine) bool { return m.Name == d.Dead[0] })])
		return true
	}
	writes := s.Object.Writes(s.Members, d.Marks)
	if len(writes) > 0 {
		s.carryOut(writes[0], d.Marks)
	}
	return len(writes) > 0
}

// apply writes the user's manifest, which has the user's size and none of faultline's marks.
func (s *byReplicas) apply(size int32) {
	stored := s.State.Cluster.DeepCopy()
	s.size, s.State.Cluster.Spec.Topology.ControlPlane.Replicas = size, &size
	delete(s.State.Cluster.Annotations, marks.OwnReplicas)
	cluster.StoreExtraReplica(s.State.Cluster, stored, cluster.HasExtraReplica(stored))
}

func (s *byReplicas) delete(m *clusterv1.Machine) {
	m.DeletionTimestamp, m.Status = &metav1.Time{Time: s.Now}, clusterv1.MachineStatus{}
	s.gone, s.fewest = append(s.gone, m), min(s.fewest, int(cluster.CountAvailable(s.Members)))
}

// clusterAPI takes one step of the topology controller or of the control plane's.
func (s *byReplicas) clusterAPI() bool {
	s.Now = s.Now.Add(2 * time.Second)
	if wanted := *s.State.Cluster.Spec.Topology.ControlPlane.Replicas; wanted != s.Object.Replicas {
		s.Object.Replicas, s.Object.Observed = wanted, false
		return true
	}
	all, offered, replicas := collections.FromMachines(s.Members...), s.State.Cluster.Status.FailureDomains, int(s.Object.Replicas)
	unseen := !s.Object.Observed || s.Object.UpToDate != int32(len(all))
	s.Object.Observed, s.Object.UpToDate = true, int32(len(all))
	starting := all.Filter(func(m *clusterv1.Machine) bool { return len(m.Status.Conditions) == 0 && !s.failing })
	switch {
	case len(all.Filter(collections.HasDeletionTimestamp)) > 0:
		s.Members = slices.DeleteFunc(s.Members, collections.HasDeletionTimestamp)
	case len(all) < replicas && s.Object.Kind.PicksAtRandom:
		s.add("gone")
	case len(all) < replicas:
		s.add(failuredomains.PickFewest(s.ctx, offered, all, all))
	case len(all) > replicas:
		s.delete(cmp.Or(all.Filter(cluster.IsMarked).Oldest(), all.Oldest()))
	case len(starting) > 0:
		starting.Oldest().Status = fixture.ControlPlane("a")[0].Status
	default:
		return unseen
	}
	return true
}

// run takes turns for this many steps, or until nobody acts, and reports whether that is so.
func (s *byReplicas) run(steps int) (atRest bool) {
	for step, idle := 0, 0; step < steps; step++ {
		if idle++; []func() bool{s.faultline, s.clusterAPI}[step%2]() {
			idle = 0
		} else if idle > 2 {
			return true
		}
	}
	return false
}

// finish says what is wrong with the end.
func (s *byReplicas) finish() string {
	object := s.State.Cluster
	switch isMarked := func(m *clusterv1.Machine) bool { return len(m.Annotations) > 0 }; {
	case !s.run(1000):
		return "it does not end"
	case len(s.Members) != int(s.size) || *object.Spec.Topology.ControlPlane.Replicas != s.size:
		return fmt.Sprint("it has ", len(s.Members), " members")
	case !even(s.Members, s.State.Layout.ControlPlane):
		return fmt.Sprint("it is not in balance: ", s.notes())
	case cluster.HasExtraReplica(object) || slices.ContainsFunc(s.Members, isMarked) || s.marks() != controlplane.Marks{}:
		return "a mark is left"
	}
	return ""
}

var kindsByReplicas = []cluster.ControlPlaneKind{cluster.RKE2, cluster.Talos}

func TestOneReplicaMoreReplacesTheMinimumThroughACrashAfterEveryWrite(t *testing.T) {
	t.Parallel()
	base := simulate(t, "")
	for _, kind := range kindsByReplicas {
		for d := 1; d <= 4; d++ {
			for n := 1; n <= 5; n++ {
				domains := []string{"a", "b", "c", "d"}[:d]
				layouts(n, domains, "", 0, func(layout string) {
					s := base.byReplicas(kind, layout, domains...)
					want := minimum(counts(s.Members), n, domains)
					if problem := s.finish(); problem != "" || len(s.gone) != want || s.fewest < n {
						t.Fatalf("%s: %s over %v needs %d; %v went, and %d stayed available: %s", kind.Kind, layout, domains, want, s.goneNames(), s.fewest, problem)
					}
				})
			}
		}
	}
}

func TestNoInterruptionLeavesTheWrongSizeOrRisksTheQuorum(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*byReplicas){
		"applying again": func(s *byReplicas) { s.apply(3) },
		"scaling":        func(s *byReplicas) { s.apply(5) },
		"an undo":        func(s *byReplicas) { s.offer("a", "b", "c", "gone") },
		"a flicker of the provider's list": func(s *byReplicas) {
			offered := s.State.Cluster.Status.FailureDomains
			s.State.Cluster.Status.FailureDomains = offered[:2]
			s.faultline()
			s.State.Cluster.Status.FailureDomains = offered
		},
		"downtime": func(s *byReplicas) {
			for s.clusterAPI() {
				s.Now = s.Now.Add(time.Minute)
			}
		},
	} {
		for _, kind := range kindsByReplicas {
			for _, layout := range []string{"gone a b", "a b gone", "a gone a"} {
				for steps := range 50 {
					s := simulate(t, "").byReplicas(kind, layout, "a", "b", "c")
					s.run(steps)
					interrupt(s)
					require.Empty(t, s.finish(), "%s: %s after %d steps of %s", kind.Kind, name, steps, layout)
					require.Equal(t, 3, s.fewest, "%s: %s after %d steps of %s; %v went", kind.Kind, name, steps, layout, s.goneNames())
				}
			}
		}
	}
}

func TestASuccessorThatFailsCostsNoMember(t *testing.T) {
	s := simulate(t, "").byReplicas(cluster.RKE2, "a b gone", "a", "b", "c")
	s.failing = true
	require.True(t, s.run(100))
	assert.Len(t, s.Members, 4)
	assert.Empty(t, s.gone)

	s.offer("a", "b", "c", "gone")
	assert.Empty(t, s.finish())
	assert.Equal(t, []string{"new-1"}, s.goneNames(), "an undo takes the successor")
}

func TestAMemberThatDiesInTheMiddleIsTheOnlyOneToGo(t *testing.T) {
	for steps := range 16 {
		s := simulate(t, "").byReplicas(cluster.Talos, "a gone b", "a", "b", "c")
		leaving := s.Members[1]
		s.run(steps)
		leaving.Status.Conditions = []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionFalse, LastTransitionTime: metav1.NewTime(s.Now.Add(-time.Hour))}}
		require.Empty(t, s.finish(), steps)
		require.Equal(t, []string{"cp-1"}, s.goneNames(), steps)
	}
}

func TestNoMachineIsAskedForWhileAnUpgradeIsPending(t *testing.T) {
	members := []controlplane.Member{{Name: "1", Domain: "a", Available: true}, {Name: "2", Domain: "a", Available: true}, {Name: "3", Domain: "b", Available: true}}
	domains, now := []string{"a", "b", "c"}, time.Now()
	s := controlplane.Situation{
		Members: members, Object: &controlplane.Object{Status: controlplane.Status{Observed: true, Replicas: 3, UpToDate: 3}}, Blocker: controlplane.NoBlocker, ByReplicas: true,
		Domains: domains, Provider: controlplane.Provider{Offered: domains}, TopologySeen: true, HasFleetTurn: true, Now: now, StuckAfter: engine.DefaultStuckAfter, UpgradePending: true,
	}
	for _, s.ByReplicas = range []bool{false, true} {
		assert.Equal(t, controlplane.PendingUpgrade, s.Decide().Wait)
	}

	s.UpgradePending = false
	s.Object.Marks = s.Decide().Marks
	require.Equal(t, controlplane.Surging, s.Object.Marks.Replacement.Phase)
	s.UpgradePending, s.Object.Observed, s.Now = true, false, now.Add(time.Hour)
	assert.Equal(t, controlplane.Withdrawing, s.Decide().Marks.Replacement.Phase, "the replica has not reached the control plane, and will not")
}
