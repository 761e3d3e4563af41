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
	return review.NewControlPlane(o.state(), members)
}

// controlPlaneDomains are where its Machines are: in the placement's domains and any evacuated one that keeps them, or else in those
// that the infrastructure cluster has from its template.
func (o *outcome) controlPlaneDomains() []string {
	l, terms := o.state().Layout, o.state().Terms
	if len(l.ControlPlane) == 0 {
		return patches.ListedDomains(l, o.rendered.infrastructure)
	}
	return slices.DeleteFunc(l.Offered(), func(domain string) bool { return l.IsEvacuated(domain) && !terms[domain].KeepControlPlane })
}

// memberDomains returns the domain of each control-plane Machine. Files do not say which domains have one more, so the first ones are taken to.
func (o *outcome) memberDomains(domains []string) []string {
	if o.real != nil {
		var members []string
		for _, m := range o.real.controlPlane.Members {
			members = append(members, m.Domain)
		}
		return members
	}
	members := make([]string, min(max(ptr.Deref(o.state().ControlPlaneReplicas(), 1), 0), maxMembers))
	for i := range members {
		if len(domains) > 0 {
			members[i] = domains[i%len(domains)]
		}
	}
	return members
}

// maxMembers is far above any real control plane.
const maxMembers = 99

// redefinedDomains returns the Nutanix domains whose definition differs between the two NutanixClusters.
func redefinedDomains(old, now *outcome) []string {
	if now.rendered.infrastructure == nil || old.rendered.infrastructure == nil || now.rendered.infrastructure.GetKind() != "NutanixCluster" {
		return nil
	}
	// A list that does not decode is one that the provider's CRD refuses.
	before, _ := nutanix.Embedded(old.rendered.infrastructure)
	after, _ := nutanix.Embedded(now.rendered.infrastructure)
	return slices.DeleteFunc(slices.Clone(now.state().Layout.ControlPlane), func(name string) bool {
		_, had := before[name]
		edited := nutanix.Declared(old.state().Layout.Domain(name)) != nutanix.Declared(now.state().Layout.Domain(name))
		return !had || !edited || before[name] == after[name]
	})
}

// addRebalance fills in a change for the Machines that faultline replaces.
func (c *change) addRebalance(old, now *outcome) {
	was, is, redefined := old.controlPlaneDomains(), now.state().Layout.ControlPlane, redefinedDomains(old, now)
	edited := review.EditedSettings(old.state(), now.state())
	stale := slices.Concat(redefined, edited)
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
	if len(redefined) > 0 {
		c.Causes = append(c.Causes, "the definition of "+words.List(redefined))
	}
	if len(edited) > 0 {
		c.Causes = append(c.Causes, "the controlPlaneMachineSpec of "+words.List(edited))
	}
	if len(c.Causes) == 0 {
		c.Causes = []string{"it is rebalanced again"}
	}
	if now.real == nil {
		c.DependsOnLive = fmt.Sprintf("%s of %d, if they are where the earlier files put them; each needs room for one more machine", moves, len(old.memberDomains(nil)))
	}
}

func (m *realMachines) leaving() []string {
	if !m.controlPlane.IsMovable() {
		return nil
	}
	return controlplane.Names(m.controlPlane.AllToGo())
}

// possibleMoves counts the replacements in any control plane that the old files allow.
func possibleMoves(old, now *outcome, stale []string) span {
	was, is := old.controlPlaneDomains(), now.state().Layout.ControlPlane
	if now.controlPlaneIn(was).Blocker != controlplane.NoBlocker {
		return span{}
	}
	if old.controlPlaneIn(nil).Blocker != controlplane.NoBlocker && len(old.state().Layout.ControlPlane) > 0 {
		return span{0, int64(len(old.memberDomains(nil)))} // they may be anywhere
	}
	moves := func(domains []string) int {
		s := now.controlPlaneIn(old.memberDomains(domains))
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

// noteControlPlane is for a control plane that faultline does not move. It shows the Machines where the old files put them, and warns of that.
func (c *clusterPlan) noteControlPlane(old *outcome) {
	now := c.outcome
	stalls := now.controlPlaneIn(nil).Quirks.Stalls
	mayStall := stalls != "" && slices.ContainsFunc(c.Changes, change.editsMachineTemplate)
	if mayStall && !slices.Contains(now.warnings, stalls) {
		c.warn("Placement", "%s", stalls)
	}
	if old != nil && len(old.state().Layout.ControlPlane) > 0 && len(now.controlPlaneDomains()) == 0 && now.state().HasControlPlaneMachines() {
		c.warn("ControlPlane", "the control plane loses its domains (%s): its Machines stay, but each new one may go anywhere; "+
			"to keep them, list them in the ClusterClass's cluster template", words.List(old.state().Layout.ControlPlane))
	}
	rolls := slices.ContainsFunc(c.Changes, change.replacesControlPlane)
	if old == nil || rolls || now.subject.ControlPlaneIsImmobile {
		return
	}
	members := old.memberDomains(old.controlPlaneDomains())
	if now.controlPlaneIn(members).IsMovable() {
		return
	}
	now.subject.ControlPlaneStays = true
	now.subject.AssumedMembers = map[string]int32{}
	for _, domain := range members {
		now.subject.AssumedMembers[domain]++
	}
	// Scaling the control plane spreads it somewhat by itself, so the warning is about the Machines that it has afterwards.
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
