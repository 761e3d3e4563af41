package controlplane

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Situation is a control plane as it is now.
type Situation struct {
	Topology *topology.Topology
	Limits   Limits
	// Members are its Machines, oldest first.
	Members []*clusterv1.Machine
	// KCP is nil for one of another kind, or one that is yet to be made.
	KCP *controlplanev1.KubeadmControlPlane
	Now time.Time
}

// Decision is what to write on the KubeadmControlPlane, and what to tell the user.
type Decision struct {
	// After, unless it is zero, is the rollout.after to set now.
	After time.Time
	// Mark is what api.RebalancingAnnotation is to hold; "" removes it.
	Mark  string
	Notes []status.Note
}

// Decide starts a rollout only for a control plane that is out of balance, at rest and healthy.
func (s Situation) Decide() Decision {
	var d Decision
	if s.KCP != nil {
		d.Mark = s.KCP.Annotations[api.RebalancingAnnotation]
	}
	if s.Limits.Immobile != "" {
		d.Notes = s.stranded()
		return d
	}
	after, replaced := Cutoff(s.Members, s.domains())
	if replaced == 0 {
		if s.KCP != nil && !s.rolling() {
			d.Mark = ""
		} else if d.Mark != "" {
			d.Notes = []status.Note{s.underway()}
		}
		return d
	}
	for _, hold := range []func(after time.Time) *status.Note{s.forbidden, s.unready, s.tried} {
		if note := hold(after); note != nil {
			d.Notes = []status.Note{*note}
			return d
		}
	}
	return Decision{After: after, Mark: s.mark(), Notes: []status.Note{{Reason: "Rebalancing", Moving: true,
		Message: fmt.Sprintf("replacing %s to spread the control plane over %s", words.Count(replaced, "Machine"), words.List(s.domains()))}}}
}

// Forecast words what a write does to the control plane's Machines.
func (s Situation) Forecast(old *topology.Topology) []string {
	if old == nil || len(s.Members) == 0 {
		return nil
	}
	was, is := old.Layout.Class, s.Topology.Layout.Class
	was.Name, was.FailureDomains = is.Name, is.FailureDomains
	if old.Layout.Class.Name != is.Name && !reflect.DeepEqual(was, is) {
		return []string{fmt.Sprintf("changing the class to %s can replace the control plane's %s", is.Name, words.Count(len(s.Members), "Machine"))}
	}
	if LeverOf(s.Topology, s.Limits) != Rollout || LeverOf(old, Limits{}) == Rollout && slices.Equal(old.Layout.ControlPlane, s.domains()) {
		return nil
	}
	if _, replaced := Cutoff(s.Members, s.domains()); replaced > 0 {
		return []string{fmt.Sprintf("spreading the control plane over %s replaces %d of its %s", words.List(s.domains()), replaced, words.Count(len(s.Members), "Machine"))}
	}
	return nil
}

func (s Situation) domains() []string { return s.Topology.Layout.ControlPlane }

func (s Situation) mark() string { return strings.Join(s.domains(), ",") }
