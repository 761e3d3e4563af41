package rebalance

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
	"github.com/capi-faultline/faultline/pkg/report"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// Limits are what a provider keeps the control plane from doing.
type Limits struct {
	// Immobile says why the control plane cannot follow its domains at all.
	Immobile string
	// Lagging says why the provider's status may never come to agree with them.
	Lagging string
}

// Situation is a control plane as it is now.
type Situation struct {
	*topology.Topology
	Limits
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
	Notes []report.Note
}

// Decide starts a rollout only for a control plane that is out of balance, at rest and healthy.
func (s Situation) Decide() Decision {
	var d Decision
	if s.KCP != nil {
		d.Mark = s.KCP.Annotations[api.RebalancingAnnotation]
	}
	if s.Immobile != "" {
		d.Notes = s.stranded()
		return d
	}
	after, replaced := Cutoff(s.Members, s.ControlPlane)
	if replaced == 0 {
		if s.KCP != nil && !s.rolling() {
			d.Mark = ""
		} else if d.Mark != "" {
			d.Notes = []report.Note{s.underway()}
		}
		return d
	}
	for _, hold := range []func(after time.Time) *report.Note{s.forbidden, s.unready, s.tried} {
		if note := hold(after); note != nil {
			d.Notes = []report.Note{*note}
			return d
		}
	}
	return Decision{After: after, Mark: s.mark(), Notes: []report.Note{{Reason: "Rebalancing", Moving: true,
		Message: fmt.Sprintf("replacing %s to spread the control plane over %s", words.Count(replaced, "Machine"), words.List(s.ControlPlane))}}}
}

// Forecast words what a write does to the control plane's Machines.
func (s Situation) Forecast(old *topology.Topology) []string {
	if old == nil || len(s.Members) == 0 {
		return nil
	}
	was, is := old.Class, s.Class
	was.Name, was.FailureDomains = is.Name, is.FailureDomains
	if old.Class.Name != is.Name && !reflect.DeepEqual(was, is) {
		return []string{fmt.Sprintf("changing the class to %s can replace the control plane's %s", is.Name, words.Count(len(s.Members), "Machine"))}
	}
	if s.Immobile != "" || !s.Rebalances() || !s.isKubeadm() || old.Rebalances() && slices.Equal(old.ControlPlane, s.ControlPlane) {
		return nil
	}
	if _, replaced := Cutoff(s.Members, s.ControlPlane); replaced > 0 {
		return []string{fmt.Sprintf("spreading the control plane over %s replaces %d of its %s", words.List(s.ControlPlane), replaced, words.Count(len(s.Members), "Machine"))}
	}
	return nil
}

func (s Situation) mark() string { return strings.Join(s.ControlPlane, ",") }

func (s Situation) isKubeadm() bool {
	return s.ClusterClass.Spec.ControlPlane.TemplateRef.Kind == "KubeadmControlPlaneTemplate"
}
