package fleet

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

const (
	namespace  = "default"
	groupLabel = "faultline.node.cluster.x-k8s.io/storage-group"
)

var domains = []string{"a", "b", "c"}

// conditions are all true, and about as many as Cluster API sets.
func conditions(generation int64, kinds ...string) []metav1.Condition {
	var list []metav1.Condition
	for _, kind := range append(kinds, "Available", "Ready", "UpToDate", "BootstrapConfigReady", "InfrastructureReady", "NodeHealthy", "NodeReady", "HealthCheckSucceeded") {
		list = append(list, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: kind, ObservedGeneration: generation, LastTransitionTime: metav1.Now()})
	}
	return list
}

func ref(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group + ".cluster.x-k8s.io", Kind: kind, Name: name}
}

// create makes a settled Cluster with 20 Machines: a control plane of 3, and a pool of 17 over three
// domains. The control plane's lack their storage group, so it shows when faultline has seen them.
func create(ctx context.Context, c client.Client, index int) error {
	name := fmt.Sprint("cluster-", index)
	write := func(o client.Object, status func()) error {
		if err := c.Create(ctx, o); err != nil {
			return err
		}
		// A patch, since faultline may have labelled the object by now.
		created := client.MergeFrom(o.DeepCopyObject().(client.Object))
		status()
		return c.Status().Patch(ctx, o, created)
	}
	cluster := &clusterv1.Cluster{}
	if err := yaml.UnmarshalStrict([]byte(scene.Cluster{Name: name, Labels: "name: " + name, ControlPlane: 3, Placement: `enableStorageGroups: true, workerPools: [{name: p, class: worker, replicas: 17, machineDeletion: Automatic}],
		failureDomains: [{name: a, storageGroup: 1}, {name: b, storageGroup: 1}, {name: c, storageGroup: 1}], rollout: ` + rolloutOf(index)}.String()), cluster); err != nil {
		return err
	}
	cluster.Namespace, cluster.Spec.ControlPlaneRef = namespace, ref("controlplane", "KubeadmControlPlane", name)
	errs := []error{write(cluster, func() {
		cluster.Status.Conditions = conditions(cluster.Generation, clusterv1.ClusterTopologyReconciledCondition)
		cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	})}

	object := func(suffix string, more labels.Set) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name + suffix, Labels: labels.Merge(more, labels.Set{clusterv1.ClusterNameLabel: name, clusterv1.ClusterTopologyOwnedLabel: ""}),
			OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Cluster", Name: name, UID: cluster.UID}}}
	}
	spec := func(domain string) clusterv1.MachineSpec {
		return clusterv1.MachineSpec{ClusterName: name, Version: "v1.34.0", FailureDomain: domain, InfrastructureRef: ref("infrastructure", "DevMachine", name),
			Bootstrap: clusterv1.Bootstrap{ConfigRef: ref("bootstrap", "KubeadmConfig", name)}}
	}
	machine := func(suffix, domain string, more labels.Set) error {
		m := &clusterv1.Machine{ObjectMeta: object(suffix, more), Spec: spec(domain)}
		return write(m, func() {
			m.Status = clusterv1.MachineStatus{Phase: "Running", NodeRef: clusterv1.MachineNodeReference{Name: m.Name}, Conditions: conditions(1),
				NodeInfo: &corev1.NodeSystemInfo{MachineID: string(m.UID), SystemUUID: string(m.UID), BootID: string(m.UID), OSImage: "Ubuntu 24.04.3 LTS"}}
		})
	}
	kcp := &controlplanev1.KubeadmControlPlane{ObjectMeta: object("", nil), Spec: controlplanev1.KubeadmControlPlaneSpec{Version: "v1.34.0", Replicas: new(int32(3))}}
	kcp.Spec.MachineTemplate.Spec.InfrastructureRef = ref("infrastructure", "DevMachineTemplate", name)
	errs = append(errs, write(kcp, func() {
		kcp.Status = controlplanev1.KubeadmControlPlaneStatus{ObservedGeneration: 1, UpToDateReplicas: kcp.Spec.Replicas, Conditions: conditions(1)}
	}))
	for _, e := range cluster.Spec.Topology.Workers.MachineDeployments {
		marks := labels.Merge(e.Metadata.Labels, labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: e.Name, groupLabel: "1"})
		md := &clusterv1.MachineDeployment{ObjectMeta: object("-"+e.Name, marks), Spec: clusterv1.MachineDeploymentSpec{
			ClusterName: name, Replicas: e.Replicas, Selector: metav1.LabelSelector{MatchLabels: marks}, Template: clusterv1.MachineTemplateSpec{Spec: spec(e.FailureDomain)},
		}}
		md.Annotations = e.Metadata.Annotations
		errs = append(errs, write(md, func() { md.Status.ObservedGeneration, md.Status.Conditions = 1, conditions(1) }))
		for i := range *e.Replicas {
			errs = append(errs, machine(fmt.Sprint("-", e.Name, "-", i), e.FailureDomain, marks))
		}
	}
	for _, domain := range domains {
		errs = append(errs, machine("-"+domain, domain, labels.Set{clusterv1.MachineControlPlaneLabel: ""}))
	}
	return errors.Join(errs...)
}
