package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/observed"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/internal/spread"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/internal/upgrade"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// trim leaves in an object only what faultline reads. Code that starts to read another field must add it here.
func trim(o any) {
	switch o := o.(type) {
	case *clusterv1.Machine:
		kinds := []string{clusterv1.MachineAvailableCondition, clusterv1.MachineDeletingCondition, clusterv1.MachineUpToDateCondition}
		outdated, set := conditions.IsFalse(o, clusterv1.MachineUpToDateCondition), o.Labels[clusterv1.MachineSetNameLabel]
		if outdated {
			kinds = append(kinds, clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition)
		}
		infrastructure, marks := o.Spec.InfrastructureRef, pick(o.Annotations, []string{clusterv1.DeleteMachineAnnotation})
		*o = clusterv1.Machine{
			ObjectMeta: trimMeta(o.ObjectMeta),
			Spec:       clusterv1.MachineSpec{FailureDomain: o.Spec.FailureDomain, Version: o.Spec.Version},
			Status:     clusterv1.MachineStatus{NodeRef: o.Status.NodeRef, Conditions: trimConditions(o.Status.Conditions, kinds...)},
		}
		if o.Annotations = nil; outdated {
			metav1.SetMetaDataLabel(&o.ObjectMeta, clusterv1.MachineSetNameLabel, set)
		}
		if inventory.IsControlPlane(o) {
			o.Spec.InfrastructureRef, o.Annotations = infrastructure, marks
		}
	case *clusterv1.MachineDeployment:
		template := o.Spec.Template.Spec
		*o = clusterv1.MachineDeployment{
			ObjectMeta: trimMeta(o.ObjectMeta),
			Spec:       clusterv1.MachineDeploymentSpec{Replicas: o.Spec.Replicas, Paused: o.Spec.Paused, Rollout: o.Spec.Rollout, Remediation: o.Spec.Remediation},
			Status:     clusterv1.MachineDeploymentStatus{ObservedGeneration: o.Status.ObservedGeneration, Conditions: trimConditions(o.Status.Conditions, observed.Condition)},
		}
		o.Spec.Template.Spec = clusterv1.MachineSpec{
			FailureDomain: template.FailureDomain, Version: template.Version, InfrastructureRef: template.InfrastructureRef, Bootstrap: template.Bootstrap,
		}
	case *controlplanev1.KubeadmControlPlane:
		*o = controlplanev1.KubeadmControlPlane{
			ObjectMeta: trimMeta(o.ObjectMeta),
			Spec:       controlplanev1.KubeadmControlPlaneSpec{Replicas: o.Spec.Replicas, Rollout: o.Spec.Rollout},
			Status: controlplanev1.KubeadmControlPlaneStatus{
				ObservedGeneration: o.Status.ObservedGeneration, UpToDateReplicas: o.Status.UpToDateReplicas,
				Conditions: trimConditions(o.Status.Conditions, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition, observed.Condition),
			},
		}
	case *clusterv1.Cluster:
		// Who owns which field matters only in the write itself, which admission is sent whole.
		kept := clusterv1.ClusterStatus{FailureDomains: o.Status.FailureDomains}
		for _, c := range o.Status.Conditions {
			if slices.Contains(readConditions, c.Type) {
				kept.Conditions = append(kept.Conditions, c)
			}
		}
		o.ObjectMeta, o.Status = trimMeta(o.ObjectMeta), kept
	case *clusterv1.ClusterClass:
		o.ManagedFields = nil
	}
}

var (
	readConditions = []string{clusterv1.ClusterTopologyReconciledCondition, status.Settled, status.Resilient}
	readLabels     = []string{
		clusterv1.ClusterNameLabel, clusterv1.MachineControlPlaneLabel, clusterv1.ClusterTopologyMachineDeploymentNameLabel, clusterv1.MachinePoolNameLabel,
		api.PoolLabel, api.StorageGroupLabel, api.DomainLabel,
	}
	readAnnotations = []string{
		clusterv1.PausedAnnotation, clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation,
		clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation,
		api.EvacuateAnnotation, api.DomainFromAnnotation, api.RebalancingAnnotation, entries.MoveAnnotation, upgrade.OwnAnnotation,
		entries.SpillAnnotation, entries.GateAnnotation, entries.FrozenAnnotation, rollout.TurnAnnotation, rollout.PausedAnnotation, rollout.ApprovedAnnotation,
		controlplane.ReplacingAnnotation, topology.RedefinedAnnotation, topology.FollowsAnnotation, evacuation.TermsAnnotation, evacuation.EndedAnnotation,
		spread.MachineSpecAnnotation,
	}
)

func trimMeta(m metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion, Generation: m.Generation,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		Labels: pick(m.Labels, readLabels), Annotations: pick(m.Annotations, readAnnotations),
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
