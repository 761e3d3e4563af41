package entries

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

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

// IsGated reports whether a MachineDeployment has the mark of faultline's pause.
func IsGated(md *clusterv1.MachineDeployment) bool {
	return md != nil && metav1.HasAnnotation(md.ObjectMeta, marks.Paused)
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
