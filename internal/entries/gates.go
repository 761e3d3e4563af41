package entries

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/observed"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

const (
	// GateAnnotation on an entry says that its OnDelete strategy is faultline's gate, and not the user's.
	GateAnnotation = api.Prefix + "gate"
	// FrozenAnnotation on a MachineDeployment says that faultline has paused it.
	FrozenAnnotation = api.Prefix + "frozen"
)

// Strategy returns the rollout strategy that Cluster API gives an entry. Any field of the entry's rollout hides all of its class's.
func Strategy(e Entry, class *clusterv1.MachineDeploymentClass) clusterv1.MachineDeploymentTopologyRolloutStrategy {
	if e.Rollout != (clusterv1.MachineDeploymentTopologyRolloutSpec{}) {
		return e.Rollout.Strategy
	}
	given := class.Rollout.Strategy
	return clusterv1.MachineDeploymentTopologyRolloutStrategy{Type: given.Type, RollingUpdate: clusterv1.MachineDeploymentTopologyRolloutStrategyRollingUpdate(given.RollingUpdate)}
}

// IsShut reports whether an entry is behind faultline's gate.
func IsShut(e Entry) bool { return e.Metadata.Annotations[GateAnnotation] == string(pool.Shut) }

// Shut closes an entry's gate. Its surge and unavailability stay, so that opening it changes the type alone.
func Shut(e *Entry, class *clusterv1.MachineDeploymentClass) {
	e.Rollout.Strategy = Strategy(*e, class)
	e.Rollout.Strategy.Type = clusterv1.OnDeleteMachineDeploymentStrategyType
	Annotate(e, GateAnnotation, string(pool.Shut))
}

// Ungate takes faultline's gate off an entry, if it has one.
func Ungate(e *Entry) {
	if !IsShut(*e) {
		return
	}
	Unannotate(e, GateAnnotation)
	if e.Rollout.Strategy.Type = ""; e.Rollout.Strategy != (clusterv1.MachineDeploymentTopologyRolloutStrategy{}) {
		e.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
	}
}

// IsFrozen reports whether faultline has paused a MachineDeployment.
func IsFrozen(md *clusterv1.MachineDeployment) bool {
	return metav1.HasAnnotation(md.ObjectMeta, FrozenAnnotation)
}

// Sets is what a MachineDeployment's MachineSets tell.
type Sets struct {
	// All leaves out those that are being deleted.
	All []clusterv1.MachineSet
	// Twin is an outdated one whose templates differ from the MachineDeployment's only in their names, or nil.
	Twin *clusterv1.MachineSet
	// Unreadable says why the templates could not be compared, if they could not.
	Unreadable string
}

// Member reads an entry for a rollout. sets is nil where they have not been read.
func (l Live) Member(e Entry, sets *Sets, now time.Time) pool.Member {
	m := pool.Member{Entry: e.Name, Domain: e.FailureDomain, Leaving: IsLeaving(e), Live: l.of(e.Name)}
	md := l.Deployments[e.Name]
	if md == nil {
		return m
	}
	b := pool.Build{
		Outdated: l.Outdated(e.Name), OnDelete: IsOnDelete(md), Paused: ptr.Deref(md.Spec.Paused, false), Frozen: IsFrozen(md),
		Observed: observed.Deployment(md), Midway: l.AwaitsUpgrade(e.Name) && l.HoldsTurn(md), Surging: true,
	}
	for _, machine := range l.Machines[e.Name] {
		b.MadeAt = machine.CreationTimestamp.Time
		upToDate, deleting := conditions.Get(machine, clusterv1.MachineUpToDateCondition), !machine.DeletionTimestamp.IsZero()
		switch outdated := upToDate != nil && upToDate.Status == metav1.ConditionFalse; {
		case outdated && deleting:
			b.Draining++
		case outdated && upToDate.LastTransitionTime.After(b.OutdatedAt):
			b.OutdatedAt = upToDate.LastTransitionTime.Time
		}
		if !deleting && machine.Status.NodeRef.IsDefined() && !inventory.IsAvailable(machine) {
			b.Unready++
		}
	}
	if sets != nil {
		var asked int32
		for _, set := range sets.All {
			asked += ptr.Deref(set.Spec.Replicas, 0)
		}
		b.Surging, b.Reverted = asked > m.Live.Replicas, sets.Twin != nil
		unhealthy, _ := l.ToRemediate(e.Name, sets, now)
		b.Unhealthy = unhealthy != nil
	}
	m.Build = b
	return m
}

// HoldsTurn reports whether Cluster API counts a MachineDeployment as upgrading.
func (l Live) HoldsTurn(md *clusterv1.MachineDeployment) bool {
	return slices.ContainsFunc(l.Machines[inventory.EntryOf(md)], func(m *clusterv1.Machine) bool { return m.Spec.Version != md.Spec.Template.Spec.Version })
}
