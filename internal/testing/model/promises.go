package model

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
)

// checkApplyingAgain is promise 3. It tries the way that keeps least of the stored Cluster, which the others come down to.
func (w *World) checkApplyingAgain() {
	if w.unadmitted || w.claimed || w.migrating || w.manifest.class == foreign || w.appliedAgain == w.stored {
		return
	}
	w.appliedAgain = w.stored
	how := w.way
	if w.changes%2 == 0 || how == patch {
		how = replace
	}
	again, answer := w.admit(how.merge(w.stored, w.manifest, w.manifest), w.stored, "kubectl")
	if again == nil {
		w.failf("%s of the same manifest is refused: %s", how, answer.Refusal)
	} else if cluster.Differ(again, w.stored) {
		w.failf("%s of the same manifest changes the Cluster: %s", how, gocmp.Diff(w.stored, again))
	}
}

var deletions = regexp.MustCompile(`deletes (?:its )?(\d+) Machines?.* at once`)

// checkWarned is the second half of promise 5: a write that deletes machines at once says how many.
func (w *World) checkWarned(before *clusterv1.Cluster, warnings []string) {
	if before == nil || w.unadmitted {
		return
	}
	var deleted, told int32
	now := entries.ByName(entries.Of(w.stored))
	for _, was := range entries.Of(before) {
		d := w.deployment(was.Name)
		if d == nil || d.deleting() {
			continue
		}
		machines := min(d.count(alive...), d.replicas(), allowedBy(was, d))
		if !entries.IsManual(was) || entries.ReplacementOf(was).Machine != "" {
			machines = min(machines, wantedBy(was, d))
		}
		if e, stays := now[was.Name]; stays {
			machines -= min(machines, allowedBy(e, d))
		}
		deleted += machines
	}
	for _, warning := range warnings {
		if match := deletions.FindStringSubmatch(warning); match != nil {
			told += number(match[1])
		}
	}
	if told < deleted {
		w.failf("the write deletes %d Machines at once, and warns %q", deleted, warnings)
	}
}

func allowedBy(e entries.Entry, d *deployment) int32 {
	if bounds, bounded := boundsOf(e.Metadata.Annotations); bounded && entries.Pool(e) != "" {
		return min(bounds.Max, d.replicas())
	}
	return ptr.Deref(e.Replicas, d.replicas())
}

// wantedBy leaves out the room that an entry has for particular Machines.
func wantedBy(e entries.Entry, d *deployment) int32 {
	if e.Metadata.Annotations[marks.WantedSize] == "" {
		return allowedBy(e, d)
	}
	if r := entries.ReplacementOf(e); r.Machine != "" {
		return min(r.Size, entries.StateOf(e).Bounds.Max)
	}
	return entries.StateOf(e).Bounds.Max
}

// checkSpills holds a pool that spills to twice its size, and to the autoscaler's maximum. A move has its own surplus.
func (w *World) checkSpills() {
	if w.unadmitted || w.behind || w.spillsChecked == w.stored.Generation {
		return
	}
	w.spillsChecked = w.stored.Generation
	for i, p := range w.manifest.placement.WorkerPools {
		list, limit, asked := ofPool(w.stored, p.Name), w.manifest.size(&w.manifest.placement.WorkerPools[i]), int32(0)
		spilled := false
		for _, e := range list {
			spilled = spilled || entries.StateOf(e).Spill.Extra > 0
			asked += entries.StateOf(e).Bounds.Min
		}
		if p.Autoscaling == nil {
			limit *= 2
		}
		if spilled && asked > limit && !slices.ContainsFunc(list, entries.IsMoving) {
			w.failf("the pool %s asks for %d machines", p.Name, asked)
		}
	}
}

// Finish lets the World come to rest, first as it is and then with every domain mended, and checks both ends.
func (w *World) Finish() error {
	if w.stored == nil || w.failure != nil {
		return w.failure
	}
	w.disconnected = false
	w.settle()
	// Machines may have come since a missed write was tried, so that it is refused now. Only a user can mend that.
	if w.unadmitted && len(w.survey().Refusals) > 0 || w.manifest.class == foreign {
		return w.failure
	}
	w.say("resume")
	w.staging.held = false
	if w.followsNoAdvice() {
		if w.outlast(); w.image != badImage {
			w.checkPools()
		}
		if r := w.manifest.placement.Rollout; len(r.Windows)+len(r.Freezes) > 0 {
			<-time.After(2 * w.stuckAfter) // a wait counts from when the schedule has opened
		}
		if notes := w.Status(); strings.Contains(notes, "Moving:") {
			w.failf("after an hour the status still says:\n%s", notes)
		}
		if clear(w.health); w.image == badImage {
			w.image = w.lastGoodImage
		}
	}
	w.mendWorkloads()
	w.outlast()
	w.checkCordons()
	w.checkPools()
	w.checkExpired()
	w.checkAtRest()
	return w.failure
}

// outlast approves whatever asks for it, names the Machines that status advises, and lets hours pass until they change nothing.
func (w *World) outlast() {
	for changes := -1; changes != w.changes && w.failure == nil; {
		changes = w.changes
		w.say("approve")
		if w.giveUpFailed(); !w.followsNoAdvice() {
			w.followAdvice()
		}
		if w.settle(); w.hasTimer() {
			<-time.After(time.Hour)
			w.awaitOpening()
			w.settle()
		}
		if w.made > maxMade {
			w.failf("%d Machines have been made, and there is no end to it", w.made)
		}
	}
}

// followsNoAdvice is true while a domain or the image is broken. The user mends that before naming any Machine.
func (w *World) followsNoAdvice() bool {
	return w.image == badImage || slices.Contains(slices.Collect(maps.Values(w.health)), dead)
}

// maxMade is more than any script needs, and far less than a spill that flaps would make.
const maxMade = 250

// checkPools holds each pool that needs no dead domain to what a new Cluster would get.
func (w *World) checkPools() {
	empty := New(w.ctx, w.wiring)
	written := w.manifest
	written.automatic = ""
	fresh, _ := empty.admit(written.object(), nil, "kubectl")
	anyDead := slices.Contains(slices.Collect(maps.Values(w.health)), dead)
	outdated := slices.ContainsFunc(w.deployments, func(d *deployment) bool { return d.paused() && d.outdated() })
	if outdated || cluster.TurnOf(w.stored).Stage != "" || cluster.UpgradeSlotsOf(w.stored).Extra > 0 {
		fresh = nil // a dead domain holds up a rollout, whose marks are in the entries
	}
	for i := range w.manifest.placement.WorkerPools {
		p := &w.manifest.placement.WorkerPools[i]
		domains := w.manifest.usable(p)
		stranded := len(domains) == 0
		if stranded {
			domains = w.manifest.domains(p)
		}
		stored := ofPool(w.stored, p.Name)
		for _, e := range stored {
			if d := w.deployment(e.Name); d == nil || entries.SizeOf(e, nil).Bounds.Clamp(d.replicas()) != d.replicas() {
				w.failf("the MachineDeployment of %s is missing or outside its bounds", e.Name)
			}
		}
		// A dead domain also holds up the turns in which a pool gives up what it replaces, and the user names no Machine meanwhile.
		waits := slices.ContainsFunc(stored, func(e entries.Entry) bool {
			return entries.IsManual(e) || e.Name != placement.EntryName(p, e.FailureDomain)
		})
		if anyDead && waits || slices.ContainsFunc(domains, func(d string) bool { return w.health[d] == dead }) {
			continue
		}
		stored = slices.DeleteFunc(stored, func(e entries.Entry) bool {
			return entries.StateOf(e).Phase == pool.Kept && w.manifest.holds(e.FailureDomain)
		})
		if slices.ContainsFunc(stored, entries.IsMoving) {
			w.failf("the move of the pool %s has not ended:\n%s", p.Name, w.Status())
		}
		// A new Cluster is refused while the annotation names a domain that is no longer declared.
		if fresh != nil && !stranded {
			// An evacuation takes no Machine from another domain, even where the weights or the autoscaler alone would.
			displaced := len(domains) < len(w.manifest.domains(p)) && (w.manifest.isWeighted(p) || p.Autoscaling != nil)
			w.compare(stored, ofPool(fresh, p.Name), displaced)
		}
	}
	if fresh != nil {
		w.compare(ofPool(w.stored, ""), ofPool(fresh, ""), false)
	}
}

func ofPool(cluster *clusterv1.Cluster, name string) []entries.Entry {
	list := slices.DeleteFunc(slices.Clone(entries.Of(cluster)), func(e entries.Entry) bool { return entries.Pool(e) != name })
	slices.SortFunc(list, func(a, b entries.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// compare requires the same entries, but lets a pool's remainder lie in other domains. With onlySums, its shares may differ too.
func (w *World) compare(stored, fresh []entries.Entry, onlySums bool) {
	type summary struct {
		Entries     []entries.Entry
		Least, Most []int32
		Sum         int32
	}
	summarize := func(list []entries.Entry) (s summary) {
		for _, e := range list {
			if e = *e.DeepCopy(); entries.Pool(e) != "" {
				bounds := entries.SizeOf(e, nil).Bounds
				s.Least, s.Most, s.Sum, e.Replicas = append(s.Least, bounds.Min), append(s.Most, bounds.Max), s.Sum+bounds.Max, nil
				entries.Unannotate(&e, entries.BoundsAnnotations...)
			}
			entries.DropImpliedOrder(&e, nil)
			s.Entries = append(s.Entries, e)
		}
		if onlySums {
			s.Least, s.Most = nil, nil
		}
		slices.Sort(s.Least)
		slices.Sort(s.Most)
		return s
	}
	if a, b := summarize(stored), summarize(fresh); !reflect.DeepEqual(a, b) && !equality.Semantic.DeepEqual(a, b) {
		w.failf("the entries are not those of a new Cluster: %s", gocmp.Diff(b, a))
	}
}

// checkAtRest is for a World in which every domain works.
func (w *World) checkAtRest() {
	heldBack := false
	for _, d := range w.deployments {
		p := w.manifest.pool(d.owner)
		e, _ := w.entry(d)
		if entries.IsLeaving(e) && w.manifest.holds(d.domain()) || p == nil && w.manifest.keeps(d.domain()) && d.outdated() {
			heldBack = heldBack || d.outdated() || d.count(available) < d.replicas() // nothing replaces the Machines of an entry that is kept
			continue
		}
		if d.deleting() || len(d.machines) != int(d.replicas()) || d.count(available) != d.replicas() && !w.manifest.spares(d, p) {
			w.failf("%s asks for %d Machines and has %d:\n%s", d.entry, d.replicas(), len(d.machines), w.Status())
		}
		held := w.manifest.keeps(d.domain()) && (p != nil || len(d.machines) > 0)
		if gated := held || p != nil && w.manifest.hasGate(p); d.paused() != gated {
			w.failf("%s has paused: %t:\n%s", d.entry, d.paused(), w.Status())
		}
		if d.outdated() && !w.manifest.getsNoTurn(d, p) {
			w.failf("%s is outdated:\n%s", d.entry, w.Status())
		}
		heldBack = heldBack || d.outdated() || d.count(available) < d.replicas()
		if own := p != nil && hasOnDelete(p); !d.outdated() && cluster.IsOnDelete(d.object) != own {
			w.failf("%s is left with the strategy %s", d.entry, d.object.Spec.Rollout.Strategy.Type)
		}
	}
	if heldBack {
		return
	}
	if w.upgrading() {
		w.failf("the upgrade has not ended")
	}
	want := w.manifest.object().Annotations
	if len(w.manifest.terms) == 0 {
		delete(want, marks.Terms)
	}
	if format, has := w.stored.Annotations[marks.Format]; has {
		want[marks.Format] = format
	}
	if shares, has := w.stored.Annotations[marks.Shares]; has && len(w.manifest.evacuated) > 0 {
		want[marks.Shares] = shares
	}
	if cordons, has := w.stored.Annotations[marks.Cordons]; has && len(w.manifest.evacuated) > 0 {
		want[marks.Cordons] = cordons
	}
	if !maps.Equal(want, w.stored.Annotations) {
		w.failf("the Cluster's annotations are %v, and the user wrote %v", w.stored.Annotations, want)
	}
	if settled := w.Settled(); settled != "Settled" && w.manifest.controlPlane.Replicas == nil { // the model makes no Machine for a control plane
		w.failf("the Cluster is at rest, and its condition says %s", settled)
	}
}
