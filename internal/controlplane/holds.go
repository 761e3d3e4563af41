package controlplane

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/inventory"
)

// stuck is a hold that only the user can end.
func (s Situation) stuck(command, format string, args ...any) *status.Note {
	return &status.Note{Reason: "RebalanceStuck", Warning: true, Command: command,
		Message: fmt.Sprintf("the control plane is not spread over %s, and ", words.List(s.domains())) + fmt.Sprintf(format, args...)}
}

// waiting is a hold that should pass by itself.
func (s Situation) waiting(format string, args ...any) *status.Note {
	return &status.Note{Reason: "RebalanceWaiting", Moving: true,
		Message: fmt.Sprintf("the control plane will be spread over %s once ", words.List(s.domains())) + fmt.Sprintf(format, args...)}
}

func (s Situation) underway() status.Note {
	if i := slices.IndexFunc(s.Members, func(m *clusterv1.Machine) bool { return entries.Overdue(m, s.Now) }); i >= 0 {
		return status.Note{Reason: "RebalanceStuck", Warning: true, Command: s.Topology.Kubectl("delete", "machine", s.Members[i].Name),
			Message: fmt.Sprintf("the control plane's rollout waits for the Machine %s, which is not available; if the others are healthy, have it made again", s.Members[i].Name)}
	}
	return status.Note{Reason: "Rebalancing", Moving: true, Message: "the control plane is rolling out over " + words.List(s.domains())}
}

// stranded tells of the members in evacuated domains, where they cannot be moved.
func (s Situation) stranded() []status.Note {
	var notes []status.Note
	for _, m := range s.Members {
		if s.Topology.Layout.IsEvacuated(m.Spec.FailureDomain) {
			notes = append(notes, status.Note{Reason: "RebalanceStuck", Warning: true,
				Message: fmt.Sprintf("the control-plane Machine %s stays in the evacuated %s: %s", m.Name, m.Spec.FailureDomain, s.Limits.Immobile)})
		}
	}
	return notes
}

// forbidden is for a control plane that is not faultline's to roll.
func (s Situation) forbidden(after time.Time) *status.Note {
	rollout := fmt.Sprintf(`{"rollout":{"after":%q}}`, after.UTC().Format(time.RFC3339))
	switch lever := LeverOf(s.Topology, s.Limits); {
	case lever == OtherKind:
		return s.stuck("", "faultline can roll only a KubeadmControlPlane; roll this one out by its own means")
	case s.KCP == nil:
		return s.waiting("its KubeadmControlPlane exists")
	case s.rolling():
		return nil
	case s.Topology.Cluster.Spec.Topology.ControlPlane.Rollout.After.After(s.Now) || s.KCP.Spec.Rollout.After.After(s.Now):
		return s.waiting("its rollout.after has come")
	case lever == Pinned:
		return s.stuck(s.Topology.Kubectl("patch", "cluster", s.Topology.Cluster.Name, "--type=merge", "-p", `{"spec":{"topology":{"controlPlane":`+rollout+`}}}`),
			"the topology has its own rollout.after; remove that, or move it on")
	case lever == Disabled:
		return s.stuck(s.Topology.Kubectl("patch", "kubeadmcontrolplane", s.KCP.Name, "--type=merge", "-p", `{"spec":`+rollout+`}`), "rebalanceControlPlane is false")
	}
	return nil
}

// unready is for a moment at which a rollout would be unsafe, or would not land where it should.
func (s Situation) unready(time.Time) *status.Note {
	if annotations.IsPaused(s.Topology.Cluster, s.KCP) || annotations.HasPaused(s.Topology.Cluster) {
		return s.waiting("it is no longer paused")
	}
	var published []string
	for _, domain := range s.Topology.Cluster.Status.FailureDomains {
		if ptr.Deref(domain.ControlPlane, false) {
			published = append(published, domain.Name)
		}
	}
	if slices.Sort(published); !slices.Equal(published, s.domains()) {
		if s.Limits.Lagging != "" {
			return s.stuck("", "the provider offers it %s: %s", words.List(published), s.Limits.Lagging)
		}
		return s.waiting("the provider's status.failureDomains agrees; it has %s", words.List(published))
	}
	if note := s.unhealthy(); note != nil {
		return note
	}
	reconciled := conditions.Get(s.Topology.Cluster, clusterv1.ClusterTopologyReconciledCondition)
	switch {
	case s.rolling() && s.KCP.Annotations[api.RebalancingAnnotation] == s.mark():
		return new(s.underway())
	case s.rolling():
		return s.waiting("it has finished scaling or rolling out")
	case reconciled == nil || reconciled.Status != metav1.ConditionTrue || reconciled.ObservedGeneration != s.Topology.Cluster.Generation:
		return s.waiting("Cluster API has reconciled the topology, with any upgrade")
	case conditions.IsFalse(s.KCP, controlplanev1.KubeadmControlPlaneEtcdClusterHealthyCondition):
		return s.waiting("etcd is healthy")
	}
	return nil
}

// unhealthy also covers the member that is dead: a KubeadmControlPlane adds no Machine beside one.
func (s Situation) unhealthy() *status.Note {
	// While the control plane rolls, its new Machines are expected to be unavailable.
	ill := slices.DeleteFunc(slices.Clone(s.Members), func(m *clusterv1.Machine) bool {
		return inventory.IsAvailable(m) || !m.DeletionTimestamp.IsZero() || s.rolling() && slices.Contains(s.domains(), m.Spec.FailureDomain)
	})
	i := slices.IndexFunc(ill, func(m *clusterv1.Machine) bool { return s.Topology.Layout.IsEvacuated(m.Spec.FailureDomain) })
	switch {
	case len(ill) == 0:
		return nil
	case i < 0:
		return s.waiting("the Machine %s is available", ill[0].Name)
	case int(inventory.Available(s.Members)) <= len(s.Members)/2:
		return s.stuck("", "most of its Machines are unavailable, so etcd may have lost its quorum; bring them back, or restore etcd, before deleting any")
	}
	return s.stuck(s.Topology.Kubectl("delete", "machine", ill[i].Name),
		"no Machine is added while %s in the evacuated %s is unavailable; unless a health check removes it, delete it", ill[i].Name, ill[i].Spec.FailureDomain)
}

// rolling reports whether the control plane is scaling, upgrading or rolling out, or its status is yet to tell.
func (s Situation) rolling() bool {
	kcp := s.KCP
	replicas, due := ptr.Deref(kcp.Spec.Replicas, 0), kcp.Spec.Rollout.After.Time
	return kcp.Status.ObservedGeneration != kcp.Generation || int(replicas) != len(s.Members) || ptr.Deref(kcp.Status.UpToDateReplicas, 0) != replicas ||
		slices.ContainsFunc(s.Members, func(m *clusterv1.Machine) bool {
			return !m.DeletionTimestamp.IsZero() || m.CreationTimestamp.Time.Before(due) && !due.After(s.Now)
		})
}

// tried keeps rebalancing from looping.
func (s Situation) tried(after time.Time) *status.Note {
	switch {
	case s.KCP.Annotations[api.RebalancingAnnotation] == s.mark():
		return s.stuck(s.Topology.Kubectl("annotate", "kubeadmcontrolplane", s.KCP.Name, api.RebalancingAnnotation+"-"),
			"a rollout for that did not help, so there will be no other; find out why new Machines land elsewhere, then allow one more")
	case after.After(s.Now):
		return s.waiting("its newest Machine is a second old")
	}
	return nil
}
