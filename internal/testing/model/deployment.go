package model

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
)

// deployment is a MachineDeployment with its MachineSets and Machines.
type deployment struct {
	entry  string
	object *clusterv1.MachineDeployment
	// sets and machines are oldest first.
	sets     []*machineSet
	machines []*machine
	// applied is the entry that the topology controller last wrote, and ownsReplicas says that it owns that field.
	applied      entries.Entry
	ownsReplicas bool
	// sharesStrategy says that faultline is an owner of the strategy's type, so that this stays when the entry drops it.
	sharesStrategy bool
	// owner is the pool that answers for its machines, if any.
	owner string
	// guarded says that it has been behind a gate since its pool began to have one, and manual that it has since its pool became manual.
	guarded, manual bool
	// inTurn says that its gate has been open, and that the surge from then is yet to end.
	inTurn bool
}

func (d *deployment) replicas() int32 { return ptr.Deref(d.object.Spec.Replicas, 0) }
func (d *deployment) version() string { return d.object.Spec.Template.Spec.Version }
func (d *deployment) domain() string  { return d.object.Spec.Template.Spec.FailureDomain }
func (d *deployment) deleting() bool  { return !d.object.DeletionTimestamp.IsZero() }

// build is all that a new Machine is made from.
func (d *deployment) build() build {
	return build{d.version(), d.domain(), d.object.Spec.Template.Spec.InfrastructureRef.Name}
}

func (d *deployment) upgrading() bool {
	return slices.ContainsFunc(d.machines, func(m *machine) bool { return m.set.build.version != d.version() })
}

// count returns the number of Machines that are in one of these states.
func (d *deployment) count(states ...state) (n int32) {
	for _, m := range d.machines {
		if slices.Contains(states, m.state) {
			n++
		}
	}
	return n
}

func (w *World) deployment(entry string) *deployment {
	if i := slices.IndexFunc(w.deployments, func(d *deployment) bool { return d.entry == entry }); i >= 0 {
		return w.deployments[i]
	}
	return nil
}

func (w *World) deploymentNamed(name string) *deployment {
	return w.deployment(strings.TrimPrefix(name, clusterName+"-"))
}

func (w *World) update(d *deployment, edit func(*clusterv1.MachineDeployment)) {
	md, before := *d.object, d.build()
	w.changes++
	edit(&md)
	if md.ResourceVersion = strconv.Itoa(w.changes); !reflect.DeepEqual(&md.Spec, &d.object.Spec) {
		md.Generation++
	}
	d.object = &md
	d.inTurn = d.inTurn || d.rolls()
	if d.build() != before {
		for _, m := range d.machines {
			w.set(d, m, m.state)
		}
	}
}

// scale is a write to the scale subresource, which takes the field from the topology controller.
func (w *World) scale(d *deployment, replicas int32) {
	d.ownsReplicas = false
	w.update(d, func(md *clusterv1.MachineDeployment) { md.Spec.Replicas = &replicas })
}

// autoscale keeps the cluster autoscaler's rules: it refuses a size outside the bounds, and so leaves alone a
// MachineDeployment that is two or more outside them. It marks the Machines that it gives up, from the nth on.
func (w *World) autoscale(d *deployment, replicas int32, nth int) {
	if bounds, bounded := boundsOf(d.object.Annotations); !bounded || d.deleting() || bounds.Clamp(replicas) != replicas || replicas == d.replicas() {
		return
	}
	w.excuse(d.owner, max(0, d.replicas()-replicas))
	w.permits++
	for range d.replicas() - replicas {
		if unmarked := d.filter(func(m *machine) bool { return m.state != deleting && !m.marked() }); len(unmarked) > int(replicas) {
			w.annotate(d, unmarked[nth%len(unmarked)], clusterv1.DeleteMachineAnnotation)
		}
	}
	w.scale(d, replicas)
}

func (d *deployment) filter(match func(*machine) bool) []*machine {
	return slices.DeleteFunc(slices.Clone(d.machines), func(m *machine) bool { return !match(m) })
}

// reconcileDeployment is one pass of the MachineDeployment controller. It reads the MachineSets' statuses, and no Machine.
func (w *World) reconcileDeployment(d *deployment) {
	switch {
	case w.paused():
		return
	case d.deleting():
		w.reconcileDeletion(d)
		return
	case !d.paused() && d.currentSet() == nil:
		w.makeSet(d, d.build())
	}
	for _, s := range d.sets {
		s.makesNone = s != d.currentSet() && cluster.IsOnDelete(d.object)
	}
	w.writeRevision(d)
	switch {
	case d.paused():
		w.scalePaused(d)
	case cluster.IsOnDelete(d.object):
		w.scaleOnDelete(d)
	default:
		w.rollingUpdate(d)
	}
	if !d.paused() && d.currentSet().available() == d.replicas() && len(d.sets) > 1 {
		w.removeEmptySets(d)
	}
	// status.observedGeneration always stays behind here, as it can after a failed reconcile.
	if seen := []metav1.Condition{{Type: clusterv1.RollingOutCondition, ObservedGeneration: d.object.Generation}}; !slices.Equal(seen, d.object.Status.Conditions) {
		w.update(d, func(md *clusterv1.MachineDeployment) { md.Status.Conditions = seen })
	}
}

// writeRevision copies the current MachineSet's revision, which is empty if there is no such MachineSet. The number matters to nothing here.
func (w *World) writeRevision(d *deployment) {
	revision := ""
	if d.currentSet() != nil {
		revision = "1"
	}
	if d.object.Annotations[clusterv1.RevisionAnnotation] != revision {
		w.update(d, func(md *clusterv1.MachineDeployment) {
			md.Annotations = labels.Merge(md.Annotations, labels.Set{clusterv1.RevisionAnnotation: revision})
		})
	}
}

func (w *World) reconcileDeletion(d *deployment) {
	for _, m := range d.filter((*machine).alive) {
		w.delete(d, m)
	}
	if len(d.machines) == 0 && slices.Contains(w.deployments, d) {
		w.deployments = slices.DeleteFunc(slices.Clone(w.deployments), func(other *deployment) bool { return other == d })
		w.changes++
	}
}

// surge is that of the default strategy, which also has no Machine unavailable.
const surge = 1

// scaleCurrent gives the current MachineSet what the others leave of the replicas and this much more.
func (w *World) scaleCurrent(d *deployment, extra int32) {
	current, total := d.currentSet(), int32(0)
	for _, s := range d.sets {
		total += max(s.replicas(), s.counted())
	}
	w.scaleSet(d, current, min(d.replicas(), current.replicas()+max(0, d.replicas()+extra-total)), byScaling)
}

// rollingUpdate scales the outdated MachineSets down as far as the statuses show that enough Machines stay available.
func (w *World) rollingUpdate(d *deployment) {
	w.scaleCurrent(d, surge)
	current := d.currentSet()
	spare, spareAvailable := d.asked()-d.replicas()-max(0, current.replicas()-current.available()), -d.replicas()
	for _, s := range d.sets {
		spare -= max(0, s.counted()-s.replicas())
		spareAvailable += s.available()
	}
	for _, onlyUnavailable := range []bool{true, false} {
		for _, s := range d.oldSets() {
			n := min(spare, s.replicas())
			if onlyUnavailable {
				n = min(n, s.replicas()-s.available())
			}
			if s.available() > 0 {
				n = min(n, s.replicas()-s.counted()+max(0, spareAvailable))
			}
			if n > 0 {
				spare, spareAvailable = spare-n, spareAvailable-min(s.available(), max(0, s.counted()-s.replicas()+n))
				w.scaleSet(d, s, s.replicas()-n, byRollout)
			}
		}
	}
	// Cluster API's way out of a deadlock: an outdated Machine that is not available may block a MachineDeployment that has enough.
	if i := slices.IndexFunc(d.oldSets(), func(s *machineSet) bool { return s.available() < s.replicas() }); i >= 0 && spare > 0 && d.still() && current.available() == current.replicas() {
		w.scaleSet(d, d.oldSets()[i], d.oldSets()[i].replicas()-1, byRollout)
	}
}

// scaleOnDelete cuts each outdated MachineSet to the count in its status. One that has no status so loses all its Machines.
func (w *World) scaleOnDelete(d *deployment) {
	w.scaleCurrent(d, 0)
	for _, s := range d.oldSets() {
		w.scaleSet(d, s, min(s.replicas(), s.counted()), byScaling)
	}
	for _, s := range d.oldSets() {
		w.scaleSet(d, s, max(0, s.replicas()-max(0, d.asked()-d.replicas())), byScaling)
	}
}

// scalePaused scales a single MachineSet. Several are scaled only once the current one has all the replicas, or under RollingUpdate.
func (w *World) scalePaused(d *deployment) {
	current := d.currentSet()
	active := slices.DeleteFunc(slices.Clone(d.sets), func(s *machineSet) bool { return s.replicas() == 0 })
	switch {
	case len(d.sets) == 0:
	case len(active) == 0:
		w.scaleSet(d, cmp.Or(current, d.sets[len(d.sets)-1]), d.replicas(), byScaling)
	case len(active) == 1:
		w.scaleSet(d, active[0], d.replicas(), byScaling)
	case current != nil && current.replicas() == d.replicas() && current.available() == d.replicas():
		for _, s := range d.oldSets() {
			w.scaleSet(d, s, 0, byScaling)
		}
	case !cluster.IsOnDelete(d.object):
		// The largest takes the difference: of equal ones the newest grows, and the oldest shrinks.
		missing := d.replicas() + min(surge, d.replicas()) - d.asked()
		if missing > 0 {
			slices.Reverse(active)
		}
		largest := slices.MaxFunc(active, func(a, b *machineSet) int { return cmp.Compare(a.replicas(), b.replicas()) })
		w.scaleSet(d, largest, max(0, largest.replicas()+missing), byScaling)
	}
}
