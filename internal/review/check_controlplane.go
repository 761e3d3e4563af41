package review

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/internal/refusal"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkControlPlane applies the rules about a write's effect on the control plane.
func (c *change) checkControlPlane(ctx context.Context) {
	cp := NewControlPlane(c.next, cluster.AsMembers(c.live.Members(), c.redefinition.stale))
	cp.Provider.Undefined, cp.Provider.Unreadable = c.redefinition.undefined, c.redefinition.unreadable
	c.out.ControlPlane = cp
	c.warnOfQuirks()
	c.checkMemberSettings(ctx)
	if !c.isNew() {
		c.refuse(slices.Concat(cp.checkLoadBalancer(c.old), cp.checkQuorum(c.old))...)
	}
}

// checkMemberSettings refuses a controlPlaneMachineSpec that comes into use with this write, and that no Machine could get.
func (c *change) checkMemberSettings(ctx context.Context) {
	for _, domain := range c.next.Layout.WithMemberSettings() {
		if slices.Contains(c.old.Layout.Offered(), domain) && c.old.Layout.MemberDigest(domain) == c.next.Layout.MemberDigest(domain) {
			continue
		}
		if _, known := c.next.ControlPlaneKind(); !known && c.next.HasControlPlaneMachines() {
			c.refuse(refusal.Unsupported.Forbidden(placement.MemberSettingsPath(domain),
				"faultline does not know the kind %s, so it cannot place its Machines; remove the field", c.next.ControlPlaneKindName()))
		}
		c.refuse(checkMemberFields(ctx, c.reader, c.next.Layout, domain, c.next.ClusterClass.Spec.ControlPlane.MachineInfrastructure.TemplateRef.GroupVersionKind())...)
	}
}

// checkMemberFields refuses the fields that the API server would drop without a word.
func checkMemberFields(ctx context.Context, r kube.Reader, l *placement.Layout, domain string, template schema.GroupVersionKind) (errs field.ErrorList) {
	settings := l.MemberSettings(domain)
	if len(settings) == 0 || template.Empty() {
		return nil
	}
	for _, name := range lackedFields(r.Schema(ctx, template), settings) {
		errs = append(errs, refusal.Unsupported.Forbidden(placement.MemberSettingsPath(domain).Child(name),
			"%s has no such field in %s; correct the name, or remove it", template.Kind, template.Version))
	}
	return errs
}

// warnOfQuirks says what the provider will make of this write.
func (c *change) warnOfQuirks() {
	cp, l, before := c.out.ControlPlane, c.next.Layout, c.old.Layout
	gainsDomain := !sets.New(before.Eligible()...).HasAll(l.Eligible()...)
	mayKeepDomain := cp.Quirks.KeepsDomains && movesControlPlane(c.old, c.next)
	if cp.Limits.Lagging != "" && c.next.HasControlPlaneMachines() && (gainsDomain || mayKeepDomain) {
		c.warn("%s", cp.Limits.Lagging)
	}
	if declaresDomain := !sets.New(before.DomainNames()...).HasAll(l.DomainNames()...); declaresDomain && cp.Quirks.Caveat != "" {
		c.warn("%s", cp.Quirks.Caveat)
	}
	if cp.Quirks.Stalls != "" && !c.isNew() && editsMachineSpec(before, l) {
		c.warn("%s", cp.Quirks.Stalls)
	}
}

func editsMachineSpec(before, after *placement.Layout) bool {
	inDomain := slices.ContainsFunc(after.FailureDomains, func(d api.FailureDomain) bool {
		was := before.Domain(d.Name)
		return was != nil && !reflect.DeepEqual(was.MachineSpec, d.MachineSpec)
	})
	return inDomain || !reflect.DeepEqual(before.Class.MachineSpec, after.Class.MachineSpec)
}

// checkLoadBalancer refuses a change of domains that would cut the API server off, on a provider whose load balancer
// drops a domain at once, and takes up a new list only when its length changes.
func (c ControlPlane) checkLoadBalancer(old *cluster.State) field.ErrorList {
	if !c.Quirks.BalancesByCount || c.Blocker == controlplane.Hosted || len(c.Domains) == 0 || !movesControlPlane(old, c.State) {
		return nil
	}
	// The load balancer has what the provider offers, which can be behind the Cluster.
	balanced := cluster.OfferedDomains(old.Cluster)
	if len(balanced) == 0 {
		balanced = old.Layout.ControlPlane
	}
	path, added := placement.Path.Child("failureDomains"), sets.List(sets.New(c.Domains...).Delete(balanced...))
	if len(added) > 0 && len(balanced) == len(c.Domains) {
		return field.ErrorList{refusal.LoadBalancer.Forbidden(path,
			"the provider updates its load balancer only when the number of the control plane's zones changes, so %s would stay outside it; "+
				"add zones in one write, wait until the Cluster's status.failureDomains lists them, and evacuate or withdraw the others in a second", words.List(added))}
	}
	running := sets.New[string]()
	for _, m := range c.Members {
		if m.Available && m.Domain != "" {
			running.Insert(m.Domain)
		}
	}
	if len(running) == 0 || running.HasAny(c.Domains...) {
		return nil
	}
	return field.ErrorList{refusal.LoadBalancer.Forbidden(path,
		"the provider's load balancer drops a zone at once, and no control-plane Machine is running in %s, so the API server would be cut off; "+
			"first keep the present zones beside those, and raise the control plane's replicas until a Machine is available there", words.List(c.Domains))}
}

// checkQuorum refuses an edit after which a running control plane no longer outlives the loss of any one domain. It compares the domains
// as if none were evacuated, since an evacuation answers a loss that has happened.
func (c ControlPlane) checkQuorum(old *cluster.State) field.ErrorList {
	l := c.State.Layout
	running := len(c.Members) > 0 || old.Cluster.Spec.ControlPlaneRef.IsDefined()
	if !running || l.AllowQuorumRisk || len(l.Offered()) == 0 || !c.FollowsDomains() {
		return nil
	}
	was, oldSize := c.spreadIn(old)
	is, size := c.spreadIn(c.State)
	if !placement.Quorum(oldSize, was) || placement.Quorum(size, is) || size == 0 {
		return nil
	}
	const risk = "so that losing one domain could cost etcd its quorum; keep 3 or more replicas over 3 or more domains, or set placement.allowQuorumRisk: true if you mean this"
	lost := sets.List(sets.KeySet(was).Delete(l.Offered()...))
	if len(lost) == 0 {
		return field.ErrorList{refusal.QuorumRisk.Forbidden(controlPlanePath.Child("replicas"),
			"the running control plane would have %s in %s, %s", words.Count(size, "Machine"), words.List(l.Offered()), risk)}
	}
	return field.ErrorList{refusal.QuorumRisk.Forbidden(placement.Path.Child("failureDomains"),
		"the running control plane would lose %s and be left with %s, %s", words.List(lost), words.List(l.Offered()), risk)}
}

// spreadIn counts the members that a version of the Cluster asks for in each domain, and in all. If it names no domain, they are where they are.
func (c ControlPlane) spreadIn(s *cluster.State) (counts map[string]int32, size int32) {
	size = int32(len(c.Members))
	if domains := s.Layout.Offered(); len(domains) > 0 {
		size = max(0, ptr.Deref(s.ControlPlaneReplicas(), size))
		return placement.SplitEvenly(size, domains, "", nil), size
	}
	return c.CountByDomain(), size
}

// CountByDomain counts the members.
func (c ControlPlane) CountByDomain() map[string]int32 {
	counts := map[string]int32{}
	for _, m := range c.Members {
		counts[m.Domain]++
	}
	return counts
}
