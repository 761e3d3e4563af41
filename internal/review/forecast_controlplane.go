package review

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-faultline/faultline/internal/classes"
	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/controlplane"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// Forecast says what a write does to the control plane's Machines. redefines says that it changes a domain's definition.
func (c ControlPlane) Forecast(old *cluster.State, redefines bool) []string {
	if len(c.Members) == 0 {
		return nil
	}
	if is := c.State.Layout.Class; changesMachines(old.Layout.Class, is) {
		return []string{fmt.Sprintf("changing the class to %s can replace the control plane's %s", is.Name, words.Count(len(c.Members), "Machine"))}
	}
	edited := redefines || movesControlPlane(old, c.State) || c.Placed && !old.Layout.PlacesMembers
	wasBlocked := blockerOf(old, patches.ControlPlaneLimits{}, c.Members) != controlplane.NoBlocker
	switch {
	case c.Moves() == 0:
	case c.IsMovable() && (edited || wasBlocked):
		return []string{c.Cost()}
	case edited:
		return c.Staying()
	}
	return nil
}

// changesMachines reports whether a Cluster moves to another class, which differs in more than where it is offered.
func changesMachines(was, is classes.Class) bool {
	if was.Name == is.Name {
		return false
	}
	was.Name, was.FailureDomains = is.Name, is.FailureDomains
	return !reflect.DeepEqual(was, is)
}

// Cost says what reaching balance takes.
func (c ControlPlane) Cost() string {
	cost := fmt.Sprintf("spreading the control plane over %s replaces %d of its %s, one at a time, and needs room for one more machine",
		words.List(c.Domains), c.Moves(), words.Count(len(c.Members), "Machine"))
	if c.Placed {
		if going := c.AllToGo(); !slices.ContainsFunc(going, func(m controlplane.Member) bool { return !m.Stale }) {
			return fmt.Sprintf("the new settings replace the control plane's %s in %s, one at a time, which needs room for one more machine",
				words.Count(len(going), "Machine"), words.List(slices.Compact(slices.Sorted(slices.Values(domainsOf(going))))))
		}
		return cost
	}
	if c.HasStaleMembers() {
		return cost + "; a successor that lands outside its predecessor's domain is replaced once more"
	}
	if domains := c.SuccessorDomains(c.NextToGo()); len(domains) > c.Moves() {
		cost += "; the control plane chooses among " + words.List(domains)
	}
	return cost
}

func domainsOf(members []controlplane.Member) (domains []string) {
	for _, m := range members {
		domains = append(domains, words.Domain(m.Domain, false))
	}
	return domains
}

// Staying says how to move a control plane that is out of balance, and that faultline leaves where it is.
func (c ControlPlane) Staying() []string {
	if c.WhyBlocked() == "" || c.Moves() == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the control plane's Machines stay where they are, since %s; %s", c.WhyBlocked(), c.HowToMove())}
}

// WhyBlocked says why a control plane that could follow its domains is not faultline's to move. It returns "" for any other.
func (c ControlPlane) WhyBlocked() string {
	switch c.Blocker {
	case controlplane.UnsupportedKind:
		return "faultline cannot move the kind " + c.State.ControlPlaneKindName()
	case controlplane.Unsized:
		return "faultline moves the kind " + c.State.ControlPlaneKindName() + " by its replicas, and the topology does not set controlPlane.replicas"
	case controlplane.UsersRolloutAfter:
		return "the topology has its own rollout.after"
	case controlplane.Disabled:
		return "rebalanceControlPlane is false"
	case controlplane.LeftInPlace:
		return "one of them is in a domain that is evacuated with --keep-control-plane: " + words.List(leftInPlace(c.State, c.Members))
	case controlplane.NotYetEdited:
		return "faultline moves " + newlyMovable(c.State) + " only once you edit its domains, or change rebalanceControlPlane to true"
	}
	return ""
}

// HowToMove says how the user can move such a control plane, with no name of a Machine.
func (c ControlPlane) HowToMove() string {
	switch c.Blocker {
	case controlplane.UsersRolloutAfter:
		return "remove the topology's rollout.after, or set it to a later time"
	case controlplane.LeftInPlace:
		return "to move it, evacuate again with --keep-control-plane=false"
	}
	steps := fmt.Sprintf("delete one Machine in %s, each time once all members are available and the provider offers the new domains", strings.Join(domainsOf(c.AllToGo()), ", then one in "))
	if len(c.Members) < 3 {
		return "to move it by hand, first scale it to 3, so that etcd outlives a deletion; then " + steps
	}
	return "to move it by hand, " + steps
}
