package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/capi-faultline/faultline/internal/cluster/nutanix"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// controlPlaneIn is the control plane of these files, with Machines in the given domains.
func (o *outcome) controlPlaneIn(domains []string) review.ControlPlane {
	members := make([]controlplane.Member, len(domains))
	for i, domain := range domains {
		members[i] = controlplane.Member{Name: strconv.Itoa(i), Domain: domain}
	}
	return review.NewControlPlane(o.topology(), members)
}

// controlPlaneDomains are where its Machines are: in the placement's domains and any evacuated one that keeps them, or else in those
// that the infrastructure cluster has from its template.
func (o *outcome) controlPlaneDomains() []string {
	l, terms := o.topology().Layout, o.topology().Terms
	if len(l.ControlPlane) == 0 {
		return patches.ListedDomains(l, o.rendered.infrastructure)
	}
	return slices.DeleteFunc(l.Offered(), func(domain string) bool { return l.IsEvacuated(domain) && !terms[domain].KeepControlPlane })
}

// members deals the control plane's Machines out over its domains. Files do not say which domains have one more, so the first do.
func (o *outcome) members(domains []string) []string {
	if o.real != nil {
		var members []string
		for _, m := range o.real.controlPlane.Members {
			members = append(members, m.Domain)
		}
		return members
	}
	members := make([]string, min(max(ptr.Deref(o.topology().Cluster.Spec.Topology.ControlPlane.Replicas, 1), 0), maxMembers))
	for i := range members {
		if len(domains) > 0 {
			members[i] = domains[i%len(domains)]
		}
	}
	return members
}

// maxMembers is far above any real control plane.
const maxMembers = 99

// redefined returns the Nutanix domains whose definition differs between the two NutanixClusters.
func redefined(old, now *outcome) []string {
	if now.rendered.infrastructure == nil || old.rendered.infrastructure == nil || now.rendered.infrastructure.GetKind() != "NutanixCluster" {
		return nil
	}
	// A list that does not decode is one that the provider's CRD refuses.
	before, _ := nutanix.Embedded(old.rendered.infrastructure)
	after, _ := nutanix.Embedded(now.rendered.infrastructure)
	return slices.DeleteFunc(slices.Clone(now.topology().Layout.ControlPlane), func(name string) bool {
		_, had := before[name]
		edited := nutanix.Declared(old.topology().Layout.Domain(name)) != nutanix.Declared(now.topology().Layout.Domain(name))
		return !had || !edited || before[name] == after[name]
	})
}

// rebalanced fills in a change for the Machines that faultline replaces.
func (c *change) rebalanced(old, now *outcome) {
	was, is, stale := old.controlPlaneDomains(), now.topology().Layout.ControlPlane, redefined(old, now)
	var moves span
	if now.real == nil {
		moves = possibleMoves(old, now, stale)
	} else if leaving := now.real.leaving(); !slices.Equal(leaving, old.real.leaving()) {
		moves, c.Machines = exactly(len(leaving)), leaving
	}
	if moves.Most == 0 {
		return
	}
	c.Action, c.Disruptive, c.Totals.Replaced = replaced, true, moves
	if !slices.Equal(was, is) {
		c.Causes = []string{fmt.Sprintf("its domains (%s -> %s)", words.List(was), words.List(is))}
	}
	if len(stale) > 0 {
		c.Causes = append(c.Causes, "the definition of "+words.List(stale))
	}
	if len(c.Causes) == 0 {
		c.Causes = []string{"it is rebalanced again"}
	}
	if now.real == nil {
		c.DependsOnLive = fmt.Sprintf("%s of %d, if they are where the earlier files put them; each needs room for one more machine", moves, len(old.members(nil)))
	}
}

func (m *machines) leaving() []string {
	if !m.controlPlane.IsMovable() {
		return nil
	}
	return controlplane.Names(m.controlPlane.AllToGo())
}

// possibleMoves counts the replacements in any control plane that the old files allow.
func possibleMoves(old, now *outcome, stale []string) span {
	was, is := old.controlPlaneDomains(), now.topology().Layout.ControlPlane
	if now.controlPlaneIn(was).Blocker != controlplane.NoBlocker {
		return span{}
	}
	if old.controlPlaneIn(nil).Blocker != controlplane.NoBlocker && len(old.topology().Layout.ControlPlane) > 0 {
		return span{0, int64(len(old.members(nil)))} // they may be anywhere
	}
	moves := func(domains []string) int {
		s := now.controlPlaneIn(old.members(domains))
		for i, m := range s.Members {
			s.Members[i].Stale = slices.Contains(stale, m.Domain)
		}
		return s.Moves()
	}
	goes := func(domain string) bool { return !slices.Contains(is, domain) || slices.Contains(stale, domain) }
	kept := slices.DeleteFunc(slices.Clone(was), goes)
	gone := slices.DeleteFunc(slices.Clone(was), func(domain string) bool { return !goes(domain) })
	return exactly(moves(slices.Concat(kept, gone))).or(exactly(moves(slices.Concat(gone, kept))))
}

// noteControlPlane leaves the Machines of a control plane that faultline does not move where the old files put them.
func (c *clusterPlan) noteControlPlane(old *outcome) {
	now := c.outcome
	if quirks := now.controlPlaneIn(nil).Quirks; quirks.Stalls != "" && !slices.Contains(now.warnings, quirks.Stalls) && slices.ContainsFunc(c.Changes, change.editsMachineTemplate) {
		c.note("Placement", "%s", quirks.Stalls)
	}
	rolls := slices.ContainsFunc(c.Changes, change.replacesControlPlane)
	if old == nil || rolls || now.subject.ControlPlaneIsImmobile {
		return
	}
	members := old.members(old.controlPlaneDomains())
	if now.controlPlaneIn(members).IsMovable() {
		return
	}
	now.subject.ControlPlaneStays = true
	now.subject.AssumedMembers = map[string]int32{}
	for _, domain := range members {
		now.subject.AssumedMembers[domain]++
	}
	// Scaling spreads it by itself, as far as it goes.
	members = nil
	for domain, n := range now.subject.WantedControlPlane() {
		members = append(members, slices.Repeat([]string{domain}, int(min(max(n, 0), maxMembers)))...)
	}
	slices.Sort(members)
	c.Notes = append(c.Notes, status.OfWarnings(now.controlPlaneIn(members).Staying())...)
}

func (c change) editsMachineTemplate() bool {
	return slices.ContainsFunc(c.Causes, func(cause string) bool { return strings.Contains(cause, "MachineTemplate") })
}
