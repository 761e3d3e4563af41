package controlplane

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/patches"
)

// Situation is a control plane as it is now.
type Situation struct {
	Topology *cluster.State
	Limits   patches.ControlPlaneLimits
	Quirks   patches.ProviderQuirks
	// Members are its Machines, oldest first. They must have been read after Object, so that they include all that it has made.
	Members []*clusterv1.Machine
	// Stale names the members that were made from an earlier definition of their domain, or that the user wants replaced.
	Stale sets.Set[string]
	// Undefined are the domains whose new definition the provider has yet to be given.
	Undefined []string
	// Unsteady are the domains that are held, or whose evacuation has ended, and that are yet to stay healthy.
	Unsteady []string
	// Object is nil for a control plane of another kind, or one that is yet to be made.
	Object *Object
	// Granted says that the fleet has a place for it to start a replacement.
	Granted  bool
	Now      time.Time
	Patience engine.StuckAfter
}

// Decision is what is to be written, and what to tell the user.
type Decision struct {
	// Marks are to be on the control plane. Their replacement's Machine, and no other, is to be marked to go.
	Marks Marks
	// Dead names the members that faultline is to delete itself, because the control plane adds no Machine beside them.
	Dead  []string
	Wait  Wait
	Notes []status.Note
}

// Decide takes one step. It starts a replacement only for a control plane that is out of balance, at rest and healthy.
func (s Situation) Decide() Decision {
	var marks Marks
	if s.Object != nil {
		marks = s.Object.Marks()
	}
	if dead := s.dead(); len(dead) > 0 && marks.Replacement.Phase != Surging {
		return s.deleting(marks, dead)
	}
	switch marks.Replacement.Phase {
	case Surging, Withdrawing:
		return s.surging(marks)
	case Removing:
		return s.removing(marks)
	}
	return s.atRest(marks)
}

func (s Situation) atRest(marks Marks) Decision {
	queued := marks.Replacement.Phase == Queued
	marks.Replacement = Replacement{}
	switch lever := s.Lever(); {
	case lever == Hosted || lever == Immobile:
		return Decision{Marks: marks.Withdrawn(), Notes: s.stranded()}
	case lever == Kept:
		return Decision{Marks: marks.Withdrawn(), Notes: s.kept()}
	case s.Moves() > 0:
	case marks.Domains != "" && s.rolling():
		return s.rollingOut().decision(marks)
	default:
		return Decision{Marks: marks.Withdrawn(), Notes: s.stillOffered()}
	}
	if h := first(s.quorumLost, s.forbidden, s.paused, s.unhealthy, s.unsteady, s.unoffered, s.busy, s.reserved, s.tried); h != nil {
		return h.decision(marks)
	}
	leaving := s.next()
	after, _ := s.layout().trigger(leaving)
	switch {
	case after.After(s.Now):
		return s.waiting(ForTime, "its newest Machine is a second old").decision(marks)
	case s.Granted:
		r := Replacement{Phase: Surging, Machine: leaving.Name, Since: metav1.NewTime(s.Now), Distance: s.layout().distance(),
			After: metav1.NewTime(after), Previous: metav1.NewTime(marks.After)}
		return s.replacing(r).decision(Marks{After: after, Domains: s.mark(), Replacement: r})
	}
	marks.Replacement.Phase = Queued
	if queued {
		return s.waiting(ForPlace, "fewer control planes are being rebalanced than serve --max-concurrent-rebalances allows").decision(marks)
	}
	return hold{ForPlace, status.Note{Reason: "Rebalancing", Moving: true, Message: s.cost()}}.decision(marks)
}

// surging takes rollout.after back as soon as it has acted, or should no longer act. It gives the replacement up only once no
// Machine can be on its way.
func (s Situation) surging(marks Marks) Decision {
	r, leaving := marks.Replacement, s.member(marks.Replacement.Machine)
	if leaving == nil || isDeleting(leaving) || len(s.Members) > int(s.Object.Replicas) {
		r = Replacement{Phase: Removing, Machine: r.Machine, Since: metav1.NewTime(s.Now), Distance: r.Distance}
		return s.removing(Marks{After: marks.Withdrawn().After, Domains: marks.Domains, Replacement: r})
	}
	if r.Phase == Withdrawing {
		if s.Object.Observed {
			marks = marks.Withdrawn()
		}
		return Decision{Marks: marks, Wait: ForClusterAPI}
	}
	calm := int(cluster.CountAvailable(s.Members)) == int(s.Object.Replicas) && first(s.unoffered, s.reserved) == nil
	if !calm || s.Lever() != Rollout || marks.Domains != s.mark() || !marks.After.Equal(r.After.Time) || !slices.Contains(s.layout().misplaced(), leaving) {
		return Decision{Marks: marks.withdrawing(s.Now), Wait: ForClusterAPI}
	}
	return s.replacing(r).decision(marks)
}

func (s Situation) removing(marks Marks) Decision {
	r, leaving := &marks.Replacement, s.member(marks.Replacement.Machine)
	if marks.Domains != s.mark() {
		r.Distance = 0
	}
	switch extra := len(s.Members) - int(s.Object.Replicas); {
	case slices.ContainsFunc(s.Members, isDeleting) || leaving == nil && extra < 0:
	case leaving != nil && extra > 0:
		if r.Machine = s.surplus(leaving).Name; r.Machine != leaving.Name {
			r.Since = metav1.NewTime(s.Now)
		}
	case leaving == nil && extra == 0 && r.Distance > 0 && s.layout().distance() >= r.Distance:
		return Decision{Marks: Marks{After: marks.After, Domains: marks.Domains}, Wait: ForUser}
	default:
		return Decision{Marks: marks.Withdrawn(), Wait: ForClusterAPI}
	}
	return s.replacing(*r).decision(marks)
}

// next chooses the Machine to replace. One that the user has marked goes first whatever faultline does.
func (s Situation) next() *clusterv1.Machine {
	l := s.layout()
	candidates := l.misplaced()
	// The youngest of a crowded domain is the one that has just landed there, if any has.
	slices.Reverse(candidates)
	for _, urgent := range []func(*clusterv1.Machine) bool{isMarkedByUser, s.isEvacuated, l.isOutside, func(m *clusterv1.Machine) bool { return s.Stale.Has(m.Name) }} {
		if i := slices.IndexFunc(candidates, urgent); i >= 0 {
			return candidates[i]
		}
	}
	return candidates[0]
}

// surplus chooses again, now that the successor exists. Where that is not needed after all, as after an
// undo, it goes itself, and the running member stays.
func (s Situation) surplus(leaving *clusterv1.Machine) *clusterv1.Machine {
	l, successor := s.layout(), s.Members[len(s.Members)-1]
	// A successor that is a newer version belongs to an upgrade, which would only make it again.
	needless := s.Object.UpToDate == int32(len(s.Members)) && l.without(successor).distance() <= l.without(leaving).distance()
	// With fewer than three members, removing one that is half way into etcd could cost the quorum.
	if needless && !s.isEvacuated(leaving) && s.Object.Replicas >= 3 {
		return successor
	}
	return leaving
}

// Moves is the fewest replacements that end in balance.
func (s Situation) Moves() int { return s.layout().moves() }

// Leaving names the members that those replacements take, in their order.
func (s Situation) Leaving() (names []string) {
	for len(s.layout().misplaced()) > 0 {
		m := s.next()
		names, s.Members = append(names, m.Name), s.layout().successor(m).members
	}
	return names
}

// Urgent reports whether a member is in an evacuated domain.
func (s Situation) Urgent() bool { return slices.ContainsFunc(s.Members, s.isEvacuated) }

// Lever says whether faultline moves this control plane.
func (s Situation) Lever() Lever {
	lever := LeverOf(s.Topology, s.Limits)
	if lever != Hosted && lever != Immobile && len(s.keptBy(s.Topology)) > 0 {
		return Kept
	}
	return lever
}

// keptBy lists the evacuated domains in which a Cluster keeps its control plane, and that have a member.
func (s Situation) keptBy(t *cluster.State) []string {
	kept := evacuation.TermsOf(t.Cluster).Where(func(term evacuation.Term) bool { return term.KeepControlPlane })
	return slices.DeleteFunc(kept, func(domain string) bool {
		return !slices.ContainsFunc(s.Members, func(m *clusterv1.Machine) bool { return m.Spec.FailureDomain == domain })
	})
}

func (s Situation) layout() layout { return layout{s.Members, s.domains(), s.Stale} }

func (s Situation) member(name string) *clusterv1.Machine {
	if i := slices.IndexFunc(s.Members, func(m *clusterv1.Machine) bool { return m.Name == name }); i >= 0 {
		return s.Members[i]
	}
	return nil
}

func (s Situation) isEvacuated(m *clusterv1.Machine) bool {
	return s.Topology.Layout.IsEvacuated(m.Spec.FailureDomain)
}

func (s Situation) domains() []string { return s.Topology.Layout.ControlPlane }

func (s Situation) mark() string { return strings.Join(s.domains(), ",") }
