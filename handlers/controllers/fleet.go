package controllers

import (
	"context"
	"sync"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
)

// fleet gives the control planes their turns at being rebalanced.
type fleet struct {
	*controlplane.Fleet
	// recalled says that it knows of the replacements that an earlier leader began. mu guards it.
	mu       sync.Mutex
	recalled bool
}

func fleetKey(object *clusterv1.Cluster) string { return client.ObjectKeyFromObject(object).String() }

// decide returns the decision about a surveyed control plane, once it has asked for a turn where that needs one.
func (f *fleet) decide(ctx context.Context, r kube.Reader, s review.Survey) (controlplane.Decision, error) {
	waitsFor := s.Rebalance.Wait.EndedBy()
	f.Report(fleetKey(s.Cluster), waitsFor, s.Now)
	if waitsFor != controlplane.OtherControlPlanes {
		return s.Rebalance, nil
	}
	if err := f.recall(ctx, r, s.Now); err != nil {
		return s.Rebalance, err
	}
	s.ControlPlane.HasFleetTurn = f.Ask(fleetKey(s.Cluster), s.ControlPlane.IsEvacuating(), s.Now)
	return s.ControlPlane.Decide(), nil
}

// recall gives their turns to the replacements that were under way when this process began to lead.
func (f *fleet) recall(ctx context.Context, r kube.Reader, now time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.recalled {
		return nil
	}
	machines := &clusterv1.MachineList{}
	if err := r.List(ctx, machines, client.HasLabels{clusterv1.MachineControlPlaneLabel}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range machines.Items {
		if m := &machines.Items[i]; cluster.IsMarkedByUs(m) {
			f.Report(client.ObjectKey{Namespace: m.Namespace, Name: m.Labels[clusterv1.ClusterNameLabel]}.String(), controlplane.Machines, now)
		}
	}
	f.recalled = true
	return nil
}
