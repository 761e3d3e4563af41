package review

import (
	"context"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/controlplane"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// Request is a write of a Cluster.
type Request struct {
	// Stored is nil for a new Cluster.
	Cluster, Stored *clusterv1.Cluster
	Mode            Mode
	// Writer matters in Expand.
	Writer   evacuation.Writer
	Now      time.Time
	Patience engine.StuckAfter
	// Inherited says that the Cluster stands for one that is stored already, so that what only a new edit may not do is a warning.
	Inherited bool
	// Unproven says that the caller has not shown that it can read the stored Cluster, and so is to learn nothing of its live objects.
	Unproven bool
	// LookAhead is for a plan, which asks how things end. It waits for no domain's turn, and for no pause to end.
	LookAhead bool
}

// Mode says how much a review may change.
type Mode int

const (
	// Advance expands the Cluster and lets its moves go on. It is what faultline's controller asks for.
	Advance Mode = iota
	// Expand is for any other writer. It changes generated entries only as far as the write edits what they come from.
	Expand
	// Judge changes nothing.
	Judge
)

// Outcome is what becomes of a write.
type Outcome struct {
	// Cluster is what is to be stored. It is nil where faultline leaves the write as it is.
	Cluster *clusterv1.Cluster
	// Topology is that Cluster, read. It is nil for one that faultline does not place or cannot read.
	Topology *cluster.State
	Verdict  prepare.Verdict
	// Live and Twins are what the verdict rests on.
	Live         cluster.Inventory
	Twins        map[string]*clusterv1.MachineSet
	Redefinition Redefinition
	// Forecast says which Machines the write replaces.
	Forecast []string
	Patience engine.StuckAfter
}

// Run reviews a write. It changes neither of the request's Clusters.
func Run(ctx context.Context, r kube.Reader, req Request) (Outcome, error) {
	o, err := run(ctx, r, req, req.Mode == Advance)
	if err != nil || len(o.Verdict.Begun)+len(o.Verdict.Expired) == 0 || len(o.Verdict.Refusals) == 0 {
		return o, err
	}
	// An evacuation or a return that is refused must not hold up everything else.
	refused := o.Verdict
	o, err = run(ctx, r, req, false)
	what := "the evacuation of " + words.List(refused.Expired) + " does not end"
	if len(refused.Begun) > 0 {
		what = "faultline does not evacuate " + words.List(refused.Begun)
	}
	for _, line := range refusal.Lines(refusal.Added(refused.Refusals, o.Verdict.Refusals)) {
		o.Verdict.Warnings = append(o.Verdict.Warnings, what+" until this is mended: "+line)
	}
	return o, err
}

func run(ctx context.Context, r kube.Reader, req Request, automatic bool) (Outcome, error) {
	in, err := read(ctx, r, req)
	if err != nil || in.write.Cluster == nil {
		return Outcome{Verdict: prepare.Verdict{Warnings: in.warnings, Refusals: in.refusals}}, err
	}
	in.write.Automatic = automatic
	o := expand(in, req.Mode)
	if o.Topology == nil {
		return o, nil
	}
	o.Verdict.Warnings = append(o.Verdict.Warnings, in.warnings...)
	if err := o.check(ctx, r, in.write); err != nil {
		return Outcome{}, err
	}
	o.checkEdits(in.write.Old, req.Inherited)
	if req.Mode != Judge {
		o.warnOfWorkers(ctx, r)
	}
	if err := o.reviewControlPlane(ctx, r, in.write.Old, req.Mode); err != nil {
		return Outcome{}, err
	}
	if req.Mode != Judge {
		marks.Stamp(o.Cluster)
	}
	if req.Mode == Expand && in.write.Old != nil {
		o.Forecast = append(o.Forecast, o.forecastReplacements(in.write.Old)...)
	}
	return o, nil
}

func expand(in input, mode Mode) Outcome {
	o := Outcome{Cluster: in.write.Cluster, Live: in.write.Live, Twins: in.write.Twins, Patience: in.write.Patience}
	switch {
	case in.leaves:
		o.Verdict = in.write.Leave()
		return o
	case mode == Judge:
		o.Topology, o.Verdict = in.write.Judge()
	default:
		o.Topology, o.Verdict = in.write.Prepare()
	}
	if o.Topology == nil {
		return Outcome{Verdict: prepare.Verdict{Warnings: o.Verdict.Warnings, Refusals: refusal.Added(o.Verdict.Refusals, in.unreadable)}}
	}
	return o
}

// Subject describes the Cluster for its status.
func (o Outcome) Subject() status.Subject {
	s := o.ControlPlane()
	return status.Subject{Topology: o.Topology, Pools: o.Verdict.Pools, Rollout: o.Verdict.Rollout, Entries: o.Verdict.Entries, Live: o.Live,
		Health: o.Verdict.Health, Limited: o.Verdict.Limited, Patience: o.Patience,
		Immobile: s.Limits.Immobile != "", Stays: s.Lever() != controlplane.Rollout, Blind: patches.IgnoresDomains(o.Topology.Layout),
		Unplaced: len(patches.Unplaced(o.Topology.Layout)) > 0}
}
