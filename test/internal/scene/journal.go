package scene

import (
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/test/internal/live"
)

// watchMachines calls see for the watched Cluster's Machines as they are, then start, and then see again for
// every change until the test ends. done is called last.
func (s *Scene) watchMachines(see func(m *clusterv1.Machine, gone bool), start, done func()) {
	s.t.Helper()
	options := []client.ListOption{client.InNamespace(s.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: s.Name}}
	list := &clusterv1.MachineList{}
	require.NoError(s.t, s.Client.List(s.t.Context(), list, options...))
	for i := range list.Items {
		see(&list.Items[i], false)
	}
	changes, err := s.Client.Watch(s.t.Context(), list, append(options, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})...)
	require.NoError(s.t, err)
	start()
	endedEarly, ended := false, make(chan struct{})
	go func() {
		defer close(ended)
		for change := range changes.ResultChan() {
			if m, ok := change.Object.(*clusterv1.Machine); ok {
				see(m, change.Type == watch.Deleted)
			}
		}
		endedEarly = s.t.Context().Err() == nil
	}()
	s.t.Cleanup(func() {
		changes.Stop()
		<-ended
		assert.False(s.t, endedEarly, "the watch on the Machines ended early")
		done()
	})
}

// Keep watches every change to the watched Cluster's Machines until the test ends, and fails it if
// fewer than n of these pools or groups are ever left. Workers count only while they are available.
func (s *Scene) Keep(n int, groups ...string) {
	s.t.Helper()
	counted, fewest := sets.New[string](), 0
	s.watchMachines(func(m *clusterv1.Machine, gone bool) {
		available := live.Group(m) == live.ControlPlane || conditions.IsTrue(m, clusterv1.MachineAvailableCondition)
		if counted.Delete(m.Name); !gone && available && m.DeletionTimestamp.IsZero() && slices.Contains(groups, live.Pool(m)) {
			counted.Insert(m.Name)
		}
		fewest = min(fewest, len(counted))
	}, func() { fewest = len(counted) }, func() { assert.GreaterOrEqual(s.t, fewest, n, "the fewest Machines of %v", groups) })
}

// Journal holds, in the API server's order, each time that a pool's Machine was made, began to be deleted, or had gone.
type Journal struct {
	mu            sync.Mutex
	domains       []string
	made, members int
}

// Journal starts one for the watched Cluster.
func (s *Scene) Journal() *Journal {
	s.t.Helper()
	j, deleting := &Journal{}, map[string]bool{}
	s.watchMachines(func(m *clusterv1.Machine, gone bool) {
		j.mu.Lock()
		defer j.mu.Unlock()
		was, known := deleting[m.Name]
		if !known && live.Group(m) == live.ControlPlane {
			j.members++
		}
		if deleting[m.Name] = !m.DeletionTimestamp.IsZero(); m.Labels[live.PoolLabel] == "" || known && was == deleting[m.Name] && !gone {
			return
		}
		if j.domains = append(j.domains, m.Spec.FailureDomain); !known {
			j.made++
		}
	}, func() { j.domains, j.made, j.members = nil, 0, 0 }, func() {})
	return j
}

// Domains lists the domains in which that happened, each once for as long as nothing happened in another.
func (j *Journal) Domains() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(slices.Compact(slices.Clone(j.domains)), " ")
}

// Made counts the pools' Machines that have been made.
func (j *Journal) Made() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.made
}

// MembersMade counts the control plane's.
func (j *Journal) MembersMade() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.members
}
