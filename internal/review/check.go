package review

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/patches"
)

// check applies the rules that need no history. None blocks a write that leaves the offending part
// unchanged, since the hooks hold the Cluster meanwhile.
func (o *Outcome) check(ctx context.Context, r kube.Reader, w prepare.Write) error {
	t, base := o.Topology, w.Family.Base
	if target := t.ClusterClass.Name; target != w.Family.Named.Name && target != base.Name {
		existing, err := r.Class(ctx, base.Namespace, target)
		if err != nil {
			return err
		}
		if existing != nil && !classes.IsDerivedFrom(existing, base.Name) {
			o.Verdict.Refusals = append(o.Verdict.Refusals, classes.RefuseTaken(t.Layout.ClassPath(), base.Name, t.Layout.Class.Name))
		}
	}
	warnings, errs := rules(t)
	if len(errs) > 0 && w.Old != nil {
		_, before := rules(w.Old)
		added := refusal.Added(errs, before)
		for _, line := range refusal.Lines(refusal.Added(errs, added)) {
			warnings = append(warnings, "the Cluster waits until this is mended: "+line)
		}
		errs = added
	}
	o.Verdict.Warnings, o.Verdict.Refusals = append(o.Verdict.Warnings, warnings...), append(o.Verdict.Refusals, errs...)
	return nil
}

// rules are those of the hooks, and those that need the whole Cluster or its ClusterClass.
func rules(t *cluster.State) (warnings []string, errs field.ErrorList) {
	warnings, errs = patches.Check(t.Layout)
	return append(warnings, t.Layout.Warnings(t.Cluster.Spec.Topology.ControlPlane.Replicas)...), append(errs, t.Check()...)
}

// checkEdits applies the rules that the hooks do not hold. A Cluster that has such a mistake already runs on, and is warned.
func (o *Outcome) checkEdits(old *cluster.State, inherited bool) {
	errs := o.Topology.CheckEdits()
	added := errs
	if inherited {
		added = nil
	} else if old != nil && len(errs) > 0 {
		added = refusal.Added(errs, old.CheckEdits())
	}
	o.Verdict.Refusals = append(o.Verdict.Refusals, added...)
	o.Verdict.Warnings = append(o.Verdict.Warnings, refusal.Lines(refusal.Added(errs, added))...)
}
