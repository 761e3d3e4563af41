package controlplane_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
	"github.com/capi-faultline/faultline/pkg/api"
)

var now = time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)

// situation holds the objects from which a review builds the engine's Situation.
type situation struct {
	State   *cluster.State
	Object  *cluster.ControlPlane
	Members []*clusterv1.Machine
	// Stale names the members that were created from an earlier definition of their domain.
	Stale sets.Set[string]
	// Undefined are the domains whose new definition the provider has yet to be given.
	Undefined []string
	// Lagging and Immobile stand in for a provider with these limits.
	Lagging, Immobile string
	HasFleetTurn      bool
	Now               time.Time
}

// atRest is a healthy control plane with Machines in these domains, and a, b and c declared and published.
func atRest(t *testing.T, layout string) *situation {
	object := fixture.Cluster{Placement: "failureDomains: [{name: a}, {name: b}, {name: c}, {name: d}]", Annotations: api.EvacuateAnnotation + ": d"}.Object()
	object.Status.Conditions = []metav1.Condition{{Type: clusterv1.ClusterTopologyReconciledCondition, Status: metav1.ConditionTrue}}
	for _, name := range []string{"c", "a", "b", "d"} {
		object.Status.FailureDomains = append(object.Status.FailureDomains, clusterv1.FailureDomain{Name: name, ControlPlane: new(name != "d")})
	}
	state, errs := cluster.Read(object, fixture.Class("Dev", ""))
	require.Empty(t, errs)
	kcp := &cluster.ControlPlane{Kind: cluster.Kubeadm, ObjectMeta: metav1.ObjectMeta{Name: "kcp", Annotations: map[string]string{}}}
	members := fixture.ControlPlane(layout)
	kcp.Observed, kcp.Replicas, kcp.UpToDate = true, int32(len(members)), int32(len(members))
	return &situation{State: state, Members: members, Object: kcp, HasFleetTurn: true, Now: now}
}

func (s *situation) read() review.ControlPlane {
	c := review.NewControlPlane(s.State, cluster.AsMembers(s.Members, s.Stale))
	c.Object, c.HasFleetTurn, c.Now, c.StuckAfter = s.Object.AtOwnSize(s.State.Cluster, s.Members).ForEngine(), s.HasFleetTurn, s.Now, engine.DefaultStuckAfter
	c.Provider.Undefined = s.Undefined
	if s.Lagging != "" {
		c.Limits.Lagging, c.Provider.MayOmitDomains = s.Lagging, true
	}
	if s.Immobile != "" {
		c.Limits.Immobile, c.Blocker = s.Immobile, controlplane.Immobile
	}
	return c
}

func (s *situation) decide() controlplane.Decision { return s.read().Decide() }

// notes is what status says of the decision.
func (s *situation) notes() []status.Note {
	return status.ControlPlaneNotes(s.read(), s.Object, s.decide())
}

// marks are those that the control plane's object has now.
func (s *situation) marks() controlplane.Marks { return s.Object.ForEngine().Marks }
