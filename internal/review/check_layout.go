package review

import (
	"context"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/patches"
)

// checkClassName refuses a control-plane class whose derived ClusterClass would take the name of someone else's.
func (c *change) checkClassName(ctx context.Context) error {
	base, target := c.family.Base, c.next.ClusterClass.Name
	if target == c.family.Named.Name || target == base.Name {
		return nil
	}
	existing, err := c.reader.Class(ctx, base.Namespace, target)
	if existing != nil && !classes.IsDerivedFrom(existing, base.Name) {
		c.refuse(classes.RefuseTaken(c.next.Layout.ClassPath(), base.Name, c.next.Layout.Class.Name))
	}
	return err
}

// checkLayout applies the rules that need no history. None blocks a write that leaves the offending part
// unchanged, since the hooks hold the Cluster meanwhile.
func (c *change) checkLayout() {
	warnings, errs := layoutRules(c.next)
	c.out.Warnings = append(c.out.Warnings, warnings...)
	if len(errs) == 0 || c.isNew() {
		c.refuse(errs...)
		return
	}
	_, before := layoutRules(c.old)
	c.refuseOnly(refusal.Added(errs, before), errs, "the Cluster waits until this is mended: ")
}

// layoutRules are those of the hooks, and those that need the whole Cluster or its ClusterClass.
func layoutRules(s *cluster.State) (warnings []string, errs field.ErrorList) {
	warnings, errs = patches.Check(s.Layout)
	return append(warnings, s.Layout.Warnings(s.ControlPlaneReplicas())...), append(errs, checkTopology(s)...)
}

// checkNewMistakes applies the rules that the hooks do not hold. A Cluster that has such a mistake already runs on, and is warned.
func (c *change) checkNewMistakes() {
	errs := checkMistakes(c.next)
	switch {
	case len(errs) == 0:
	case c.Inherited:
		c.refuseOnly(nil, errs, "")
	case c.isNew():
		c.refuse(errs...)
	default:
		c.refuseOnly(refusal.Added(errs, checkMistakes(c.old)), errs, "")
	}
}

// refuseOnly refuses some of all the problems, and warns of the others.
func (c *change) refuseOnly(refused, all field.ErrorList, warningPrefix string) {
	c.refuse(refused...)
	for _, line := range refusal.Lines(refusal.Added(all, refused)) {
		c.warn("%s%s", warningPrefix, line)
	}
}
