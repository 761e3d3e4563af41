package entries

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Strategy returns the rollout strategy that Cluster API gives an entry. Any field of the entry's rollout hides all of its class's.
func Strategy(e Entry, class *clusterv1.MachineDeploymentClass) clusterv1.MachineDeploymentTopologyRolloutStrategy {
	if e.Rollout != (clusterv1.MachineDeploymentTopologyRolloutSpec{}) {
		return e.Rollout.Strategy
	}
	given := class.Rollout.Strategy
	return clusterv1.MachineDeploymentTopologyRolloutStrategy{Type: given.Type, RollingUpdate: clusterv1.MachineDeploymentTopologyRolloutStrategyRollingUpdate(given.RollingUpdate)}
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
	if e.Rollout.Strategy.Type = ""; e.Rollout.Strategy != (clusterv1.MachineDeploymentTopologyRolloutStrategy{}) {
		e.Rollout.Strategy.Type = clusterv1.RollingUpdateMachineDeploymentStrategyType
	}
}

// IsManual reports whether an entry's Machines go only by name.
func IsManual(e Entry) bool {
	return e.Metadata.Annotations[marks.MachineDeletion] == string(api.ManualDeletion)
}

// SetManual says whether they do.
func SetManual(e *Entry, manual bool) {
	if Unannotate(e, marks.MachineDeletion); manual {
		Annotate(e, marks.MachineDeletion, string(api.ManualDeletion))
	}
}

// MaxUnavailable returns how many of this many Machines a rolling update may have unavailable.
func MaxUnavailable(limit *intstr.IntOrString, replicas int32) int32 {
	return Scaled(limit, replicas, false, 0)
}

// Scaled returns a number or a percentage of the replicas. Cluster API refuses one that cannot be read.
func Scaled(limit *intstr.IntOrString, replicas int32, roundUp bool, unset int32) int32 {
	if limit == nil {
		return unset
	}
	n, _ := intstr.GetScaledValueFromIntOrPercent(limit, int(replicas), roundUp)
	return int32(min(n, engine.MaxMachines))
}
