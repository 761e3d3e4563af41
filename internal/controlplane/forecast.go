package controlplane

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/words"
	"github.com/capi-faultline/faultline/patches"
)

// Forecast words what a write does to the control plane's Machines. redefines says that it changes a domain's definition.
func (s Situation) Forecast(old *cluster.State, redefines bool) []string {
	if old == nil || len(s.Members) == 0 {
		return nil
	}
	was, is := old.Layout.Class, s.Topology.Layout.Class
	was.Name, was.FailureDomains = is.Name, is.FailureDomains
	if old.Layout.Class.Name != is.Name && !reflect.DeepEqual(was, is) {
		return []string{fmt.Sprintf("changing the class to %s can replace the control plane's %s", is.Name, words.Count(len(s.Members), "Machine"))}
	}
	edited := redefines || !slices.Equal(old.Layout.ControlPlane, s.domains())
	switch {
	case s.Moves() == 0:
	case s.Lever() == Rollout && (edited || LeverOf(old, patches.ControlPlaneLimits{}) != Rollout || len(s.keptBy(old)) > 0):
		return []string{s.cost()}
	case edited:
		return s.Staying()
	}
	return nil
}

// Staying words how to move a control plane that is out of balance, and that faultline leaves where it is.
func (s Situation) Staying() []string {
	if s.reason() == "" || s.Moves() == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the control plane's Machines stay where they are, since %s; %s", s.reason(), s.steps())}
}

// cost words what reaching balance takes.
func (s Situation) cost() string {
	l := s.layout()
	cost := fmt.Sprintf("spreading the control plane over %s replaces %d of its %s, one at a time, and needs room for one more machine",
		words.List(s.domains()), l.moves(), words.Count(len(s.Members), "Machine"))
	if len(s.Stale) > 0 {
		return cost + "; a successor that lands outside its predecessor's domain is replaced once more"
	}
	if _, landings := l.trigger(s.next()); len(landings) > l.moves() {
		cost += "; the control plane chooses among " + words.List(landings)
	}
	return cost
}
