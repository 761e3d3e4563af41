package review

import (
	"context"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/patches"
)

// EditedSettings lists those of the control plane's domains whose controlPlaneMachineSpec a write changes.
func EditedSettings(old, next *cluster.State) []string {
	return slices.DeleteFunc(next.Layout.Offered(), func(domain string) bool { return old.Layout.MemberDigest(domain) == next.Layout.MemberDigest(domain) })
}

// readMemberSettings finds the members that lack their domain's controlPlaneMachineSpec, or have an earlier one.
func (c *change) readMemberSettings(ctx context.Context) {
	l, r := c.next.Layout, &c.redefinition
	for _, m := range c.live.Members() {
		domain, has := m.Spec.FailureDomain, cluster.PlacedOf(m).Settings
		if has == l.MemberDigest(domain) || !m.DeletionTimestamp.IsZero() || !slices.Contains(l.ControlPlane, domain) {
			continue
		}
		if has != "" {
			r.stale.Insert(m.Name)
			continue
		}
		// Its template may have given it the same values.
		spec, err := c.reader.InfrastructureSpec(ctx, m)
		if err != nil {
			c.warn("faultline cannot tell whether the Machine %s has the controlPlaneMachineSpec of %s: %v", m.Name, domain, err)
			r.unreadable, c.out.ReadFailed = append(r.unreadable, domain), true
		} else if _, lacks := patches.MemberSpec(l, domain, spec); lacks {
			r.stale.Insert(m.Name)
		}
	}
}
