package report

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/legacy"
	"github.com/capi-faultline/faultline/internal/status"
	inner "github.com/capi-faultline/faultline/internal/topology"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// Subject is a Cluster as admission has prepared it, with what exists of it.
type Subject struct {
	*topology.Topology
	Moves []topology.Move
	Live  inventory.Inventory
	// Immobile says that the control plane does not follow its domains, and Blind that its Machines'
	// domains say nothing of where they are.
	Immobile, Blind bool
	// Pending says that the Cluster is not yet stored as it has been prepared.
	Pending bool
}

func (s Subject) inner(now time.Time) status.Subject {
	return status.Subject{
		Topology: &inner.Topology{Layout: s.Layout, Cluster: s.Cluster, ClusterClass: s.ClusterClass},
		Pools:    legacy.Pools(s.Moves, s.Cluster, s.Live, now), Live: s.Live, Immobile: s.Immobile, Blind: s.Blind, Pending: s.Pending,
	}
}

// Status fills in all but the notes.
func (s Subject) Status() Status { return recast[Status](s.inner(time.Time{}).Status()) }

// Progress says what the workers are moving to, and what holds that up.
func (s Subject) Progress(now time.Time) []Note { return released(s.inner(now).Progress(now)) }

// Failure returns the Cluster's condition if Cluster API fails to reconcile its topology.
func (s Subject) Failure() *metav1.Condition { return s.inner(time.Time{}).Failure() }

// QuorumAsWanted is QuorumSurvives for when the control plane's machines are where they belong.
func (s Subject) QuorumAsWanted() *bool { return s.inner(time.Time{}).QuorumAsWanted() }

// Overdue reports whether a Machine should have become available long ago.
func Overdue(m *clusterv1.Machine, now time.Time) bool {
	return entries.DefaultPatience.Overdue(m, now)
}
