package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/api"
)

// trim leaves in an object only what faultline reads. Code that starts to read another field must add it here.
func trim(o any) {
	switch o := o.(type) {
	case *clusterv1.Machine:
		*o = trimMachine(o)
	case *clusterv1.MachineSet:
		*o = clusterv1.MachineSet{
			ObjectMeta: trimMeta(o.ObjectMeta, []string{clusterv1.ClusterNameLabel, clusterv1.MachineDeploymentNameLabel}, nil),
			Spec:       clusterv1.MachineSetSpec{Replicas: o.Spec.Replicas, Template: trimTemplate(o.Spec.Template)},
			Status:     clusterv1.MachineSetStatus{Replicas: o.Status.Replicas, AvailableReplicas: o.Status.AvailableReplicas},
		}
	case *clusterv1.MachineDeployment:
		*o = clusterv1.MachineDeployment{
			ObjectMeta: trimMeta(marks.Migrate(o).ObjectMeta, readLabels, deploymentAnnotations),
			Spec: clusterv1.MachineDeploymentSpec{
				Replicas: o.Spec.Replicas, Paused: o.Spec.Paused, Rollout: o.Spec.Rollout, Remediation: o.Spec.Remediation, Deletion: o.Spec.Deletion, Template: trimTemplate(o.Spec.Template),
			},
			Status: clusterv1.MachineDeploymentStatus{ObservedGeneration: o.Status.ObservedGeneration, Conditions: trimConditions(o.Status.Conditions, cluster.ObservedCondition, clusterv1.ScalingUpCondition)},
		}
	case *controlplanev1.KubeadmControlPlane:
		*o = controlplanev1.KubeadmControlPlane{
			ObjectMeta: trimMeta(o.ObjectMeta, readLabels, controlPlaneAnnotations),
			Spec: controlplanev1.KubeadmControlPlaneSpec{
				Replicas: o.Spec.Replicas, Rollout: o.Spec.Rollout, Version: o.Spec.Version,
				MachineTemplate: controlplanev1.KubeadmControlPlaneMachineTemplate{Spec: controlplanev1.KubeadmControlPlaneMachineTemplateSpec{InfrastructureRef: o.Spec.MachineTemplate.Spec.InfrastructureRef}},
			},
			Status: controlplanev1.KubeadmControlPlaneStatus{
				ObservedGeneration: o.Status.ObservedGeneration, UpToDateReplicas: o.Status.UpToDateReplicas,
				Conditions: trimConditions(o.Status.Conditions, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, cluster.ObservedCondition),
			},
		}
	case *clusterv1.Cluster:
		*o = trimCluster(o)
	case *clusterv1.ClusterClass:
		o.ManagedFields = nil
	}
}

var (
	readConditions = []string{
		clusterv1.ClusterTopologyReconciledCondition, clusterv1.ClusterRemoteConnectionProbeCondition, clusterv1.ClusterControlPlaneInitializedCondition,
		api.SettledCondition, api.ResilientCondition, api.WritesFailingCondition,
	}
	readLabels = append(marks.Keys(func(m marks.Mark) bool { return m.Label }), clusterv1.ClusterNameLabel, clusterv1.MachineControlPlaneLabel,
		clusterv1.ClusterTopologyMachineDeploymentNameLabel, clusterv1.MachinePoolNameLabel, clusterv1.MachineSetNameLabel, clusterv1.WatchLabel)

	clusterAnnotations = append(marks.Annotations(marks.OnCluster), clusterv1.PausedAnnotation, corev1.LastAppliedConfigAnnotation,
		clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation, clusterv1.ClusterTopologyUpgradeStepAnnotation)
	controlPlaneAnnotations = append(marks.Annotations(marks.OnControlPlane), clusterv1.PausedAnnotation)
	machineAnnotations      = append(marks.Annotations(marks.OnMachine), clusterv1.PausedAnnotation)
	deploymentAnnotations   = slices.Concat(marks.Annotations(marks.OnDeployment), marks.Annotations(marks.OnEntry), entries.BoundsAnnotations, []string{clusterv1.PausedAnnotation, clusterv1.RevisionAnnotation})
)

// trimCluster keeps who has written which field, and when. Of the status it keeps only the time.
func trimCluster(c *clusterv1.Cluster) clusterv1.Cluster {
	trimmed := clusterv1.Cluster{TypeMeta: c.TypeMeta, ObjectMeta: trimMeta(c.ObjectMeta, readLabels, clusterAnnotations), Spec: c.Spec}
	trimmed.Labels = c.Labels // rollout.after may select by any
	for _, managed := range c.ManagedFields {
		if managed.Subresource != "" {
			managed.FieldsV1 = nil
		}
		trimmed.ManagedFields = append(trimmed.ManagedFields, managed)
	}
	trimmed.Status.FailureDomains, trimmed.Status.Initialization = c.Status.FailureDomains, c.Status.Initialization
	for _, condition := range c.Status.Conditions {
		if slices.Contains(readConditions, condition.Type) {
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, condition)
		}
	}
	return trimmed
}

// trimMachine keeps some fields only in the states in which they are read, since Machines are most of the cache.
func trimMachine(m *clusterv1.Machine) clusterv1.Machine {
	trimmed := clusterv1.Machine{
		ObjectMeta: trimMeta(m.ObjectMeta, readLabels, machineAnnotations),
		Spec:       clusterv1.MachineSpec{FailureDomain: m.Spec.FailureDomain, Version: m.Spec.Version},
	}
	kinds := []string{clusterv1.MachineAvailableCondition, clusterv1.MachineDeletingCondition, clusterv1.MachineUpToDateCondition}
	if cluster.IsOutdated(m) {
		kinds = append(kinds, clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition)
	}
	if !conditions.IsTrue(m, clusterv1.MachineAvailableCondition) || cluster.IsOutdated(m) {
		kinds, trimmed.Spec.ProviderID = append(kinds, clusterv1.MachineNodeHealthyCondition), m.Spec.ProviderID
	}
	if !cluster.IsAvailable(m) {
		kinds, trimmed.Spec.ReadinessGates = append(kinds, cluster.HealthConditions...), m.Spec.ReadinessGates
		for _, gate := range m.Spec.ReadinessGates {
			kinds = append(kinds, gate.ConditionType)
		}
	}
	if cluster.IsControlPlane(m) || patches.HasPins(cluster.TemplateKindOf(m)) {
		trimmed.Spec.InfrastructureRef = m.Spec.InfrastructureRef
	}
	trimmed.Status = clusterv1.MachineStatus{NodeRef: m.Status.NodeRef, Conditions: trimConditions(m.Status.Conditions, kinds...)}
	if deleting := meta.FindStatusCondition(trimmed.Status.Conditions, clusterv1.MachineDeletingCondition); deleting != nil && !m.DeletionTimestamp.IsZero() {
		deleting.Message = conditions.GetMessage(m, clusterv1.MachineDeletingCondition) // it says what a drain waits for
	}
	return trimmed
}

func trimTemplate(t clusterv1.MachineTemplateSpec) clusterv1.MachineTemplateSpec {
	return clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
		FailureDomain: t.Spec.FailureDomain, Version: t.Spec.Version, InfrastructureRef: t.Spec.InfrastructureRef, Bootstrap: t.Spec.Bootstrap,
	}}
}

func trimMeta(m metav1.ObjectMeta, labels, annotations []string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion, Generation: m.Generation,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		Labels: pick(m.Labels, labels), Annotations: pick(m.Annotations, annotations),
	}
}

func pick(from map[string]string, keys []string) (picked map[string]string) {
	for _, key := range keys {
		if value, has := from[key]; has {
			if picked == nil {
				picked = map[string]string{}
			}
			picked[key] = value
		}
	}
	return picked
}

func trimConditions(all []metav1.Condition, kinds ...string) (kept []metav1.Condition) {
	for _, kind := range kinds {
		if c := meta.FindStatusCondition(all, kind); c != nil {
			kept = append(kept, metav1.Condition{Type: kind, Status: c.Status, Reason: c.Reason, ObservedGeneration: c.ObservedGeneration, LastTransitionTime: c.LastTransitionTime})
		}
	}
	return kept
}
