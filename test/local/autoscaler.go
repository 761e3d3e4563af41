package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/collections"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The cluster autoscaler sizes a node from these when its group has none.
const (
	capacityCPU    = "capacity.cluster-autoscaler.kubernetes.io/cpu"
	capacityMemory = "capacity.cluster-autoscaler.kubernetes.io/memory"
)

// Autoscaler stands in for the cluster autoscaler, with its default flags and --balance-similar-node-groups.
// It scales a set of MachineDeployments to a demand, by that program's rules:
//
//   - It never asks for a size outside a group's bounds, so one that is two or more above its maximum never shrinks.
//   - It does nothing about a minimum that has been raised.
//   - It ignores a group at 0 unless annotations give a node's CPU and memory.
//   - It balances only while scaling up. It removes the newest Node, which is the emptiest, once the others meet the demand.
type Autoscaler struct {
	demand atomic.Int32
}

// Demand sets the number of Nodes that the workload needs.
func (a *Autoscaler) Demand(nodes int32) { a.demand.Store(nodes) }

// Autoscale runs an Autoscaler for the selected MachineDeployments until ctx ends.
func (c *Cluster) Autoscale(ctx context.Context, nodes int32, selection ...client.ListOption) *Autoscaler {
	a := &Autoscaler{}
	a.Demand(nodes)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := a.step(ctx, c.Client, selection); err != nil && ctx.Err() == nil {
			logr.FromSlogHandler(c.standInLog).Error(err, "The autoscaler will try again")
		}
	}, time.Second)
	return a
}

func (a *Autoscaler) step(ctx context.Context, c client.Client, selection []client.ListOption) error {
	groups, machines := &clusterv1.MachineDeploymentList{}, &clusterv1.MachineList{}
	if err := errors.Join(c.List(ctx, groups, selection...), c.List(ctx, machines, selection...)); err != nil {
		return err
	}
	group, victim := decideScaling(a.demand.Load(), groups.Items, machines.Items)
	if group == nil {
		return nil
	}
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Namespace: group.Namespace, Name: group.Name, ResourceVersion: group.ResourceVersion}}
	scale.Spec.Replicas = *group.Spec.Replicas + 1
	if victim != nil {
		scale.Spec.Replicas = *group.Spec.Replicas - 1
		mark := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "yes"}}}`, clusterv1.DeleteMachineAnnotation))
		if err := c.Patch(ctx, victim, mark); err != nil {
			return err
		}
	}
	return c.SubResource("scale").Update(ctx, group, client.WithSubResourceBody(scale), client.FieldOwner("cluster-autoscaler"))
}

// decideScaling returns the group to scale by one, if any, and the Machine to remove if that is downwards.
func decideScaling(demand int32, groups []clusterv1.MachineDeployment, machines []clusterv1.Machine) (*clusterv1.MachineDeployment, *clusterv1.Machine) {
	var asked int32
	for _, md := range groups {
		asked += *md.Spec.Replicas
	}
	slices.SortStableFunc(groups, func(a, b clusterv1.MachineDeployment) int { return cmp.Compare(*a.Spec.Replicas, *b.Spec.Replicas) })
	if asked < demand {
		for i, md := range groups {
			known := *md.Spec.Replicas > 0 || md.Annotations[capacityCPU] != "" && md.Annotations[capacityMemory] != ""
			if known && withinBounds(md, *md.Spec.Replicas+1) {
				return &groups[i], nil
			}
		}
		return nil, nil
	}
	running := collections.FromMachineList(&clusterv1.MachineList{Items: machines}).Filter(collections.ActiveMachines, func(m *clusterv1.Machine) bool {
		return conditions.IsTrue(m, clusterv1.MachineAvailableCondition)
	})
	// Machines that are about to go carry nothing.
	var carrying int32
	ofGroup := func(md clusterv1.MachineDeployment) collections.Machines {
		return running.Filter(func(m *clusterv1.Machine) bool { return m.Labels[clusterv1.MachineDeploymentNameLabel] == md.Name })
	}
	for _, md := range groups {
		if md.DeletionTimestamp.IsZero() {
			carrying += min(*md.Spec.Replicas, int32(ofGroup(md).Len()))
		}
	}
	for _, m := range slices.Backward(running.SortedByCreationTimestamp()) {
		i := slices.IndexFunc(groups, func(md clusterv1.MachineDeployment) bool {
			return md.Name == m.Labels[clusterv1.MachineDeploymentNameLabel]
		})
		if carrying > demand && i >= 0 && withinBounds(groups[i], *groups[i].Spec.Replicas-1) {
			return &groups[i], m
		}
	}
	return nil, nil
}

func withinBounds(md clusterv1.MachineDeployment, replicas int32) bool {
	least, noMin := strconv.Atoi(md.Annotations[clusterv1.AutoscalerMinSizeAnnotation])
	most, noMax := strconv.Atoi(md.Annotations[clusterv1.AutoscalerMaxSizeAnnotation])
	return noMin == nil && noMax == nil && md.DeletionTimestamp.IsZero() && least <= int(replicas) && int(replicas) <= most
}
