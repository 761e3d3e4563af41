package cluster

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// EntryOf returns the name of the topology's entry that a Machine or MachineDeployment comes from, or "".
func EntryOf(o metav1.Object) string {
	return o.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
}

// IsControlPlane reports whether a Machine is the control plane's.
func IsControlPlane(m *clusterv1.Machine) bool { return util.IsControlPlaneMachine(m) }

// IsPooled reports whether a Machine is a pool's.
func IsPooled(m *clusterv1.Machine) bool { return m.Labels[api.PoolLabel] != "" }

// IsAvailable reports whether a Machine is available and is not being deleted.
func IsAvailable(m *clusterv1.Machine) bool {
	return m.DeletionTimestamp.IsZero() && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineAvailableCondition)
}

func isUnavailable(m *clusterv1.Machine) bool { return m.DeletionTimestamp.IsZero() && !IsAvailable(m) }

// CountAvailable counts the Machines that are available.
func CountAvailable(machines []*clusterv1.Machine) (n int32) {
	for _, m := range machines {
		if IsAvailable(m) {
			n++
		}
	}
	return n
}

// UnavailableSince returns when a Machine that is not available became so.
func UnavailableSince(m *clusterv1.Machine) time.Time {
	return cmp.Or(changedAt(m, clusterv1.MachineAvailableCondition), m.CreationTimestamp.Time)
}

// IsOutdated reports whether a rollout is to replace a Machine. Its UpToDate condition is also false during an in-place
// update, and for good where the kubelet reports a version such as v1.34.0-eks-1.
func IsOutdated(m *clusterv1.Machine) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, clusterv1.MachineUpToDateCondition)
	return c != nil && c.Status == metav1.ConditionFalse && c.Reason == clusterv1.MachineNotUpToDateReason
}

// IsMarked reports whether a Machine has the annotation delete-machine, whoever has set it.
func IsMarked(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, clusterv1.DeleteMachineAnnotation)
}

// IsMarkedByUs reports whether faultline has set that annotation.
func IsMarkedByUs(m *clusterv1.Machine) bool {
	return m.Annotations[clusterv1.DeleteMachineAnnotation] == marks.Ours
}

// IsReplacementRequested reports whether the user has run faultline replace for a Machine.
func IsReplacementRequested(m *clusterv1.Machine) bool {
	return metav1.HasAnnotation(m.ObjectMeta, marks.Replace)
}

// UnmetGates names the readiness gates that keep a Machine which has a Node from being available.
func UnmetGates(m *clusterv1.Machine) (unmet []string) {
	for _, gate := range m.Spec.ReadinessGates {
		met := metav1.ConditionTrue
		if gate.Polarity == clusterv1.NegativePolarityCondition {
			met = metav1.ConditionFalse
		}
		if m.Status.NodeRef.IsDefined() && !meta.IsStatusConditionPresentAndEqual(m.Status.Conditions, gate.ConditionType, met) {
			unmet = append(unmet, gate.ConditionType)
		}
	}
	return unmet
}

// changedAt is when one of a Machine's conditions last changed its status. It is zero if the Machine lacks that condition.
func changedAt(m *clusterv1.Machine, condition string) time.Time {
	if c := meta.FindStatusCondition(m.Status.Conditions, condition); c != nil && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

func hasReason(m *clusterv1.Machine, condition, reason string) bool {
	c := meta.FindStatusCondition(m.Status.Conditions, condition)
	return c != nil && c.Reason == reason
}

// TemplateKindOf returns the kind of template that a Machine's infrastructure machine is made from.
func TemplateKindOf(m *clusterv1.Machine) schema.GroupKind {
	return schema.GroupKind{Group: m.Spec.InfrastructureRef.APIGroup, Kind: m.Spec.InfrastructureRef.Kind + clusterv1.TemplateSuffix}
}
