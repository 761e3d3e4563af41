package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/patches"
	"github.com/capi-faultline/faultline/pkg/classes"
	"github.com/capi-faultline/faultline/pkg/inventory"
	"github.com/capi-faultline/faultline/pkg/rebalance"
	"github.com/capi-faultline/faultline/pkg/report"
	"github.com/capi-faultline/faultline/pkg/topology"
)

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
	return review(ctx, r, cluster, old, topology.Write.Prepare)
}

type step func(topology.Write) (*topology.Topology, topology.Verdict)

func review(ctx context.Context, r kube.Reader, cluster, old *clusterv1.Cluster, run step) (Outcome, error) {
	family, err := r.Family(ctx, cluster.GetClassKey())
	class := family.Named
	if class == nil {
		return Outcome{}, err
	}
	if _, errs := classes.SettingsOf(family.Base); len(errs) > 0 {
		return Outcome{Verdict: topology.Verdict{Warnings: []string{
			fmt.Sprintf("faultline's settings in the ClusterClass %s cannot be read, so the Cluster waits until they are mended", family.Base.Name),
		}}}, nil
	}
	if old == nil && cluster.Spec.InfrastructureRef.IsDefined() {
		old = cluster // it is being moved or restored, and goes on from where it was
	}
	w := topology.Write{Cluster: cluster.DeepCopy(), Family: family}
	if w.Live, err = r.Inventory(ctx, cluster); err != nil {
		return Outcome{}, err
	}
	var unreadable field.ErrorList
	if old != nil {
		before, err := r.Family(ctx, old.GetClassKey())
		if err != nil {
			return Outcome{}, err
		}
		if w.Old, unreadable = topology.Read(old, cmp.Or(before.Named, class)); w.Old == nil {
			w.Old = topology.Unreadable(old, class)
		}
	}

	// A rule never blocks a write that leaves the offending part unchanged. The hooks still hold the Cluster.
	t, verdict := run(w)
	if t == nil {
		verdict.Refusals = refusal.Added(verdict.Refusals, unreadable)
		return Outcome{Verdict: verdict}, nil
	}
	if target := t.ClusterClass.Name; target != class.Name && target != family.Base.Name {
		existing, err := r.Class(ctx, class.Namespace, target)
		if err != nil {
			return Outcome{}, err
		}
		if existing != nil && !classes.IsDerivedFrom(existing, family.Base.Name) {
			verdict.Refusals = append(verdict.Refusals, classes.RefuseTaken(t.ClassPath(), family.Base.Name, t.Class.Name))
		}
	}
	warnings, errs := check(t)
	if len(errs) > 0 && w.Old != nil {
		_, before := check(w.Old)
		added := refusal.Added(errs, before)
		for _, line := range refusal.Lines(refusal.Added(errs, added)) {
			warnings = append(warnings, "the Cluster waits until this is mended: "+line)
		}
		errs = added
	}
	if caveat := patches.Limits(t.Layout).Lagging; caveat != "" && (w.Old == nil || !slices.Equal(w.Old.ControlPlane, t.ControlPlane)) {
		warnings = append(warnings, caveat)
	}
	o := Outcome{Verdict: verdict, Topology: t, Live: w.Live}
	o.Warnings, o.Forecast = append(verdict.Warnings, warnings...), o.ControlPlaneSituation().Forecast(w.Old)
	o.Refusals = append(o.Refusals, errs...)
	return o, nil
}

// check applies the rules that need no history: those of the hooks, and those that need the ClusterClass.
func check(t *topology.Topology) (warnings []string, errs field.ErrorList) {
	warnings, errs = patches.Check(t.Layout)
	return append(warnings, t.Warnings(t.Cluster.Spec.Topology.ControlPlane.Replicas)...), append(errs, t.CheckClusterClass()...)
}
