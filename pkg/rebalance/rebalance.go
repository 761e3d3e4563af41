package rebalance

import (
	"strings"
	"time"

	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/controlplane"
	inner "github.com/capi-faultline/faultline/internal/topology"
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

// Decide starts a rollout by age, and only for a control plane that is out of balance, at rest and healthy.
func (s Situation) Decide() Decision {
	decided := s.inner().Decide()
	d := Decision{Mark: decided.Marks.Domains}
	if after, _ := Cutoff(s.Members, s.ControlPlane); decided.Wait == controlplane.ForPlace && !after.After(s.Now) {
		d.After, d.Mark = after, strings.Join(s.ControlPlane, ",")
	}
	for _, note := range decided.Notes {
		d.Notes = append(d.Notes, report.Note(note))
	}
	return d
}

// Forecast words what a write does to the control plane's Machines.
func (s Situation) Forecast(old *topology.Topology) []string {
	if old == nil {
		return nil
	}
	return s.inner().Forecast(Situation{Topology: old}.inner().Topology, false)
}

func (s Situation) inner() controlplane.Situation {
	t := &inner.Topology{Layout: s.Layout, Cluster: s.Cluster, ClusterClass: s.ClusterClass}
	return controlplane.Situation{Topology: t, Limits: controlplane.Limits(s.Limits), Members: s.Members, Object: controlplane.FromKubeadm(s.KCP), Now: s.Now}
}

// Balanced reports whether every Machine is in one of the domains, and their counts differ by at most one.
func Balanced(machines []*clusterv1.Machine, domains []string) bool {
	return controlplane.Balanced(machines, domains)
}

// Cutoff returns the earliest rollout.after that ends in balance, and how many Machines it replaces. machines are oldest first.
func Cutoff(machines []*clusterv1.Machine, domains []string) (after time.Time, replaced int) {
	return controlplane.Cutoff(machines, domains)
}
