package review

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/workload"
)

// Asks returns the question for the workload cluster. It returns nil while the decisions are not the stored
// ones or cannot be taken, and the last answer is then to stay.
func (s Survey) Asks() *workload.Question {
	if !s.IsStoredAsDecided() || s.halted {
		return nil
	}
	return new(s.Question) // a pointer into the survey would keep all of it in memory
}

// Shift returns what the evacuations want of the Nodes. It returns nil while it is not known which Nodes those are.
func (s Survey) Shift() *workload.Shift {
	if s.State == nil || s.State.IsPaused() {
		return nil
	}
	live, terms := s.State.Live, s.State.Terms
	if len(terms) == 0 && workload.ProgressOf(s.Cluster) == nil {
		return &workload.Shift{}
	}
	isEvacuated := func(m *clusterv1.Machine) bool {
		return s.State.Layout.IsEvacuated(m.Spec.FailureDomain) && !cluster.IsControlPlane(m) && m.DeletionTimestamp.IsZero()
	}
	if live.CountWhere(func(m *clusterv1.Machine) bool { return isEvacuated(m) && live.MachineState(m) == engine.Unknown }) > 0 {
		return nil
	}
	// The Pods leave only once the pools have made room for them.
	notMadeUp := sets.New[string]()
	for _, e := range s.State.Entries() {
		if entries.StateOf(e).Phase == pool.Leaving {
			notMadeUp.Insert(e.FailureDomain)
		}
	}
	return &workload.Shift{
		Cordon: live.NodesWhere(isEvacuated),
		Drain: live.NodesWhere(func(m *clusterv1.Machine) bool {
			return isEvacuated(m) && terms[m.Spec.FailureDomain].Drain && !notMadeUp.Has(m.Spec.FailureDomain)
		}),
		Deleting: live.NodesWhere(func(m *clusterv1.Machine) bool { return !m.DeletionTimestamp.IsZero() }),
	}
}

// Approval is what faultline rollout approve passes of the waits for the workload cluster.
type Approval struct {
	// Waits are those that the user has been shown.
	Waits []engine.Wait
	// Machines may then go, whatever their volumes.
	Machines []string
	// Report is the one to store.
	Report workload.Report
}

// Approve works out that approval. It has no Waits if the workload cluster holds nothing up, or is only yet to be looked at.
func (s Survey) Approve() (a Approval) {
	report, check := s.State.Live.Workloads, false
	if s.Asks() == nil || report.Check != s.Question.Check {
		return a
	}
	for _, w := range s.Waits() {
		switch {
		case w.For == engine.LocalVolume:
			a.Machines = append(a.Machines, w.Machine)
		case w.For == engine.Workloads:
			check = true
		case w.For != engine.WorkloadReport || !report.IsBlind():
			continue
		case w.Entry == "":
			check = true
		default:
			for _, m := range s.State.Live.Deployment(w.Entry).Where(engine.Machine.MayLoseVolume) {
				if _, isGoing := s.Question.Going[m.Name]; isGoing {
					a.Machines = append(a.Machines, m.Name)
				}
			}
		}
		a.Waits = append(a.Waits, w)
	}
	slices.Sort(a.Machines)
	a.Machines = slices.Compact(a.Machines)
	a.Report = report.Approve(check, a.Machines)
	return a
}
