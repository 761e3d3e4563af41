package model

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func (w *World) paused() bool { return ptr.Deref(w.stored.Spec.Paused, false) }

// restore does what clusterctl move amounts to: it pauses the Cluster, drops every status, and unpauses it. The statuses
// come back as the controllers run. With heard, faultline hears of the pause first; it does not of a backup.
//
// Cluster API first ends any scaling down that it has been asked for. With no status, a MachineSet would choose blindly.
func (w *World) restore(heard bool) {
	w.reconcileTopology()
	w.readCluster()
	w.reconcileTopology()
	for _, d := range w.deployments {
		w.reconcileDeployment(d)
		w.reconcileSets(d)
	}
	w.setPaused(true)
	if heard {
		w.untilStill(func() { w.syncAll(); w.reconcile(true) })
	}
	for _, d := range w.deployments {
		w.update(d, func(md *clusterv1.MachineDeployment) { md.Status = clusterv1.MachineDeploymentStatus{} })
		for _, s := range d.sets {
			w.updateSet(s, func(o *clusterv1.MachineSet) { o.Status = clusterv1.MachineSetStatus{} })
		}
		for _, m := range d.machines {
			m.blank, m.chosen = true, false
			w.set(d, m, m.state)
		}
	}
	w.setPaused(false)
	w.stored.Status = clusterv1.ClusterStatus{}
}

// recreate makes the oldest Machine of each MachineDeployment look newest.
func (w *World) recreate() {
	for _, d := range w.deployments {
		slices.Reverse(d.machines)
		for _, m := range d.machines {
			m.object = m.object.DeepCopy()
			m.object.CreationTimestamp = w.stamp()
			w.set(d, m, m.state)
		}
	}
}

func (w *World) setPaused(paused bool) {
	next := w.stored.DeepCopy()
	if next.Spec.Paused = nil; paused {
		next.Spec.Paused = &paused
	}
	w.store(next)
}

// connection returns the Cluster's conditions that say whether Cluster API can find the Nodes.
func (w *World) connection() []metav1.Condition {
	if w.disconnected {
		return nil
	}
	probe := meta.FindStatusCondition(w.stored.Status.Conditions, clusterv1.ClusterRemoteConnectionProbeCondition)
	if probe == nil {
		probe = &metav1.Condition{Type: clusterv1.ClusterRemoteConnectionProbeCondition, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(time.Now())}
	}
	return []metav1.Condition{*probe, condition(clusterv1.ClusterControlPlaneInitializedCondition, true)}
}
