// Package survey works out all that there is to know of a live Cluster, so that the controllers act
// on just what the commands print.
package survey

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/pkg/rebalance"
	"github.com/capi-faultline/faultline/pkg/report"
)

// Survey is a Cluster at one moment. Its Topology is nil for one that faultline leaves alone or cannot read.
type Survey struct {
	admission.Outcome
	// KCP is nil for a control plane of another kind.
	KCP       *controlplanev1.KubeadmControlPlane
	Rebalance rebalance.Decision
	Notes     []report.Note
	// Pending says that admission would now store the Cluster otherwise than it is.
	Pending bool
}

// Take surveys cluster as if it were written over stored. The two may be the same.
func Take(ctx context.Context, r kube.Reader, cluster, stored *clusterv1.Cluster) (Survey, error) {
	if !cluster.Spec.Topology.IsDefined() || !cluster.DeletionTimestamp.IsZero() {
		return Survey{}, nil
	}
	o, err := admission.Review(ctx, r, cluster, stored)
	s := Survey{Outcome: o, Notes: append(report.Refused(o.Refusals), report.Warned(o.Warnings)...)}
	if err != nil || o.Topology == nil {
		return s, err
	}
	situation := o.ControlPlaneSituation()
	if s.KCP, err = r.ControlPlane(ctx, cluster); err != nil {
		return s, err
	}
	situation.KCP, situation.Now = s.KCP, time.Now()
	s.Rebalance = situation.Decide()
	s.Pending = len(o.Refusals) == 0 && !equality.Semantic.DeepEqual(o.Cluster.Spec.Topology, stored.Spec.Topology)
	subject := o.Subject()
	subject.Pending = s.Pending
	s.Notes = slices.Concat(s.Rebalance.Notes, subject.Progress(situation.Now), s.Notes)
	return s, nil
}

// Status returns the table with the notes.
func (s Survey) Status() report.Status {
	status := s.Subject().Status()
	if status.Notes = s.Notes; s.Pending {
		status.Notes = append(slices.Clip(s.Notes), report.Note{Reason: "Pending", Moving: true,
			Message: "the Cluster's entries are yet to be brought up to date; if that lasts, check faultline's log and that its webhook is installed"})
	}
	return status
}

// Restless reports whether the survey may change with nothing but time, or with an object that is not watched.
func (s Survey) Restless() bool {
	return len(s.Rebalance.Notes) > 0 || s.Rebalance.Mark != "" || s.Subject().Failure() != nil || slices.ContainsFunc(s.Notes, func(n report.Note) bool { return n.Moving })
}
