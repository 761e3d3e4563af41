package entries

import (
	"math"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/marks"
)

// Strategy returns the rollout strategy that Cluster API gives an entry. Any field of the entry's rollout hides all of its class's.
func Strategy(e Entry, class *clusterv1.MachineDeploymentClass) clusterv1.MachineDeploymentTopologyRolloutStrategy {
	if e.Rollout != (clusterv1.MachineDeploymentTopologyRolloutSpec{}) {
		return e.Rollout.Strategy
	}
	given := class.Rollout.Strategy
	return clusterv1.MachineDeploymentTopologyRolloutStrategy{
		Type: given.Type, RollingUpdate: clusterv1.MachineDeploymentTopologyRolloutStrategyRollingUpdate(given.RollingUpdate),
	}
}

// IsOnDelete reports whether that strategy is OnDelete, whoever has set it.
func IsOnDelete(e Entry, class *clusterv1.MachineDeploymentClass) bool {
	return Strategy(e, class).Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

// HasOurOnDelete reports whether an entry's OnDelete strategy is faultline's.
func HasOurOnDelete(e Entry) bool {
	_, has := e.Metadata.Annotations[marks.OnDelete]
	return has
}

// SetOnDelete gives an entry faultline's OnDelete strategy. Its surge and unavailability stay, so that only the type changes back.
func SetOnDelete(e *Entry, class *clusterv1.MachineDeploymentClass) {
	e.Rollout.Strategy = Strategy(*e, class)
	e.Rollout.Strategy.Type = clusterv1.OnDeleteMachineDeploymentStrategyType
	Annotate(e, marks.OnDelete, "")
}

// UnsetOnDelete takes faultline's OnDelete strategy off an entry, if it has that.
func UnsetOnDelete(e *Entry) {
	if !HasOurOnDelete(*e) {
		return
	}
	Unannotate(e, marks.OnDelete)
	e.Rollout.Strategy.Type = ""
	// A strategy that has other fields needs a type.
	if e.Rollout.Strategy != (clusterv1.MachineDeploymentTopologyRolloutStrategy{}) {
		e.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
	}
}

// MaxUnavailable returns how many of this many Machines a rolling update may have unavailable.
func MaxUnavailable(limit *intstr.IntOrString, replicas int32) int32 {
	return Plausible(scaled(limit, replicas, false, 0))
}

// RoundUp returns a number, or a percentage of the replicas, as Cluster API counts maxSurge and maxInFlight.
func RoundUp(limit *intstr.IntOrString, replicas, unset int32) int32 {
	return Plausible(scaled(limit, replicas, true, unset))
}

// scaled takes a limit that cannot be read as unset. Cluster API refuses that.
func scaled(limit *intstr.IntOrString, replicas int32, roundUp bool, unset int32) int32 {
	if limit == nil {
		return unset
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(limit, int(replicas), roundUp)
	if err != nil {
		return unset
	}
	return int32(min(n, math.MaxInt32))
}
