package admission

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/legacy"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/rebalance"
	"github.com/capi-faultline/faultline/pkg/report"
	"github.com/capi-faultline/faultline/pkg/topology"
)

// These keep a released interface. The pipeline itself is internal/review.

// Outcome is what admission makes of a Cluster.
type Outcome struct {
	topology.Verdict
	// Topology is the Cluster as it is to be stored. It is nil for one that faultline leaves alone.
	*topology.Topology
	// Live is what the verdict rests on.
	Live inventory.Inventory
	// Forecast says which of the control plane's Machines the write replaces.
	Forecast []string
}

// ControlPlaneSituation describes the control plane as far as admission has read it.
func (o Outcome) ControlPlaneSituation() rebalance.Situation {
	return rebalance.Situation{Topology: o.Topology, Limits: patches.Limits(o.Layout), Members: o.Live.ControlPlane()}
}

// Subject describes the Cluster for a report.
func (o Outcome) Subject() report.Subject {
	return report.Subject{Topology: o.Topology, Moves: o.Moves, Live: o.Live,
		Immobile: patches.Limits(o.Layout).Immobile != "", Blind: patches.IgnoresDomains(o.Layout)}
}

// Review prepares a copy of a Cluster and applies every rule. old is nil for a new Cluster.
func Review(ctx context.Context, r kube.Reader, cluster, old *clusterv1.Cluster) (Outcome, error) {
	reviewed, err := review.Run(ctx, r, review.Request{Cluster: cluster, Stored: old, Now: time.Now()})
	v := reviewed.Verdict
	o := Outcome{Live: reviewed.Live, Forecast: reviewed.Forecast,
		Verdict: topology.Verdict{Warnings: v.Warnings, Refusals: v.Refusals, Moves: legacy.Moves[topology.Move](v.Pools), Destructive: v.Destructive}}
	if t := reviewed.Topology; t != nil {
		o.Topology = &topology.Topology{Layout: t.Layout, Cluster: t.Cluster, ClusterClass: t.ClusterClass}
	}
	return o, err
}

// ReviewClass applies the rules to a write of a ClusterClass. old is nil for a new one, and class for a deletion.
func ReviewClass(ctx context.Context, r kube.Reader, class, old *clusterv1.ClusterClass) (field.ErrorList, error) {
	return review.Class(ctx, r, class, old)
}
