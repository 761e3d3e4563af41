package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/pkg/api"
)

// start is what a manifest is applied to. The zero value is for a new Cluster.
type start struct {
	// stored is nil for a Cluster that is planned as a new one.
	stored       *clusterv1.Cluster
	class        *clusterv1.ClusterClass
	live         cluster.Inventory
	controlPlane *unstructured.Unstructured
	// real says that live is a management cluster's. Otherwise it is imagined.
	real bool
	// unannotated, unless nil, is the stored Cluster as read from a manifest, which does not show an evacuation.
	unannotated *cluster.State
}

// start returns an outcome as the state that another manifest is applied to.
func (o *outcome) start() start {
	t := o.state()
	s := start{stored: t.Cluster.DeepCopy(), class: t.ClusterClass, live: imagineInventory(t, cluster.Inventory{}), controlPlane: withRunningStatus(o.rendered.controlPlane)}
	domains := o.controlPlaneDomains()
	placedByClusterClass := len(t.Layout.ControlPlane) == 0 && len(domains) > 0
	if placedByClusterClass && t.HasControlPlaneMachines() {
		for _, domain := range o.memberDomains(domains) {
			s.live.Machines = append(s.live.Machines, clusterv1.Machine{ObjectMeta: memberMeta(len(s.live.Machines)), Spec: clusterv1.MachineSpec{FailureDomain: domain}, Status: available})
		}
	}
	s.stored.Spec.ControlPlaneRef = o.rendered.controlPlaneRef
	return s
}

// withRunningStatus returns a control plane with the status of one that has come up.
func withRunningStatus(controlPlane *unstructured.Unstructured) *unstructured.Unstructured {
	controlPlane = controlPlane.DeepCopy()
	version, _, _ := unstructured.NestedString(controlPlane.Object, "spec", "version")
	controlPlane.Object["status"] = map[string]any{"version": version}
	return controlPlane
}

// assumeEvacuated assumes that each domain which the edit removes was evacuated first.
// It returns the Machines that are left, and the domains that are then empty.
func (s start) assumeEvacuated(object *clusterv1.Cluster, class *clusterv1.ClusterClass) (live cluster.Inventory, domains []string) {
	if s.unannotated == nil {
		return s.live, nil
	}
	next, _ := cluster.Read(object, class)
	if next == nil || !classes.UsesFaultline(class) {
		return s.live, nil
	}
	was, emptied := s.unannotated.Layout, sets.New[string]()
	live = cluster.Inventory{Deployments: s.live.Deployments, Machines: slices.DeleteFunc(slices.Clone(s.live.Machines), func(m clusterv1.Machine) bool {
		domain, p := m.Spec.FailureDomain, was.Pool(m.Labels[api.PoolLabel])
		poolCanMove := p != nil && p.ReplicasPerDomain == nil && len(was.PoolDomains(p)) > 1
		domainIsRemoved := was.Domain(domain) != nil && next.Layout.Domain(domain) == nil
		leaves := domainIsRemoved && (cluster.IsControlPlane(&m) || poolCanMove)
		if leaves {
			emptied.Insert(domain)
		}
		return leaves
	})}
	return live, slices.DeleteFunc(sets.List(emptied), func(domain string) bool { return live.CountIn(domain) > 0 })
}

// available is the status of an imagined Machine.
var available = clusterv1.MachineStatus{Conditions: []metav1.Condition{{Type: clusterv1.MachineAvailableCondition, Status: metav1.ConditionTrue}}}

// memberMeta is the metadata of the nth imagined Machine, which is the control plane's.
func memberMeta(n int) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: fmt.Sprint("member-", n), Labels: map[string]string{clusterv1.MachineControlPlaneLabel: ""}}
}

// maxImagined bounds the memory of a plan. Kubernetes itself takes 5,000 nodes.
const maxImagined = 20000

// imagineInventory returns the Machines that a Cluster is sure to have once it has settled. An entry without
// replicas keeps those that it had earlier, as far as its bounds allow.
func imagineInventory(t *cluster.State, earlier cluster.Inventory) cluster.Inventory {
	var live cluster.Inventory
	add := func(n int32, object metav1.ObjectMeta, domain string) {
		for range min(n, int32(maxImagined-len(live.Machines))) {
			live.Machines = append(live.Machines, clusterv1.Machine{ObjectMeta: object, Spec: clusterv1.MachineSpec{FailureDomain: domain}, Status: available})
		}
	}
	for _, domain := range t.Layout.ControlPlane {
		if t.Layout.ControlPlaneMachine.Empty() {
			break // a hosted control plane's replicas are Pods
		}
		for range min(ptr.Deref(t.ControlPlaneReplicas(), 0)/int32(len(t.Layout.ControlPlane)), maxImagined) {
			add(1, memberMeta(len(live.Machines)), domain)
		}
	}
	had, before := earlier.DeploymentsByEntry(), cluster.NewLive(t.Cluster, earlier, planTime, engine.DefaultStuckAfter)
	for _, e := range t.Entries() {
		size := t.Size(e)
		replicas := size.Bounds.Min
		if md := had[e.Name]; md != nil {
			replicas = ptr.Deref(md.Spec.Replicas, 0)
			if size.Sizing != entries.Unsized {
				replicas = size.Bounds.Clamp(replicas)
			}
		}
		md := clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{
			Labels: labels.Merge(e.Metadata.Labels, labels.Set{clusterv1.ClusterTopologyMachineDeploymentNameLabel: e.Name}), Annotations: e.Metadata.Annotations,
		}}
		md.Spec.Replicas, md.Spec.Template.Spec.FailureDomain = &replicas, t.Domain(e)
		live.Deployments = append(live.Deployments, md)
		// Only as many stay marked as the entry has not given up yet.
		unmarked := int32(len(before.Unmarked(e.Name)))
		marked := max(0, min(before.CountOf(e.Name), replicas)-unmarked)
		add(replicas-marked, metav1.ObjectMeta{Labels: md.Labels}, t.Domain(e))
		add(marked, metav1.ObjectMeta{Labels: md.Labels, Annotations: map[string]string{clusterv1.DeleteMachineAnnotation: ""}}, t.Domain(e))
	}
	return live
}
