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

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/evacuation"
	"github.com/capi-faultline/faultline/internal/pool"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/internal/survey"
	"github.com/capi-faultline/faultline/internal/upgrade"
	"github.com/capi-faultline/faultline/pkg/api"
)

// checkApplyingAgain is promise 3. It tries the way that keeps least of the stored Cluster, which the others come down to.
func (w *World) checkApplyingAgain() {
	if w.unadmitted || w.claimed || w.manifest.class == foreign {
		return
	}
	how := w.way
	if w.changes%2 == 0 || how == patch {
		how = replace
	}
	again, answer := w.admit(how.merge(w.stored, w.manifest, w.manifest), w.stored, "kubectl")
	if again == nil {
		w.failf("%s of the same manifest is refused: %s", how, answer.Refusal)
	} else if survey.Differ(again, w.stored) {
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
			spilled = spilled || (entries.Live{}).Slot(e).Spill.Extra > 0
			asked += entries.SizeOf(e, nil).Bounds.Min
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
	w.settle()
	// Machines may have come since a missed write was tried, so that it is refused now. Only a user can mend that.
	if w.unadmitted && len(w.survey().Review.Verdict.Refusals) > 0 || w.manifest.class == foreign {
		return w.failure
	}
	w.say("resume")
	if slices.Contains(slices.Collect(maps.Values(w.health)), dead) || w.image == badImage {
		if w.outlast(); w.image != badImage {
			w.checkPools()
		}
		if notes := w.Status(); strings.Contains(notes, "Moving:") {
			w.failf("after an hour the status still says:\n%s", notes)
		}
		if clear(w.health); w.image == badImage {
			w.image = w.lastGoodImage
		}
	}
	w.outlast()
	w.checkPools()
	w.checkExpired()
	w.checkAtRest()
	return w.failure
}

// outlast approves whatever asks for it, and lets hours pass until they change nothing.
func (w *World) outlast() {
	for changes := -1; changes != w.changes && w.failure == nil; {
		changes = w.changes
		w.say("approve")
		if w.settle(); w.requeued {
			<-time.After(time.Hour)
			w.settle()
		}
		if w.made > maxMade {
			w.failf("%d Machines have been made, and there is no end to it", w.made)
		}
	}
}

// maxMade is more than any script needs, and far less than a spill that flaps would make.
const maxMade = 250

// checkPools holds each pool that needs no dead domain to what a new Cluster would get.
func (w *World) checkPools() {
	fresh, _ := w.admit(w.manifest.object(), nil, "kubectl")
	outdated := func(d *deployment) bool { return d != nil && d.guarded && d.outdated() }
	if slices.ContainsFunc(w.deployments, outdated) || rollout.TurnOf(w.stored).Stage != "" || upgrade.Stored(w.stored).Extra > 0 {
		fresh = nil // a dead domain holds up a rollout, whose marks are in the entries
	}
	for i, p := range w.manifest.placement.WorkerPools {
		domains := w.manifest.usable(&w.manifest.placement.WorkerPools[i])
		stranded := len(domains) == 0
		if stranded {
			domains = w.manifest.domains(&p)
		}
		stored := ofPool(w.stored, p.Name)
		for _, e := range stored {
			if d := w.deployment(e.Name); d == nil || (entries.Live{}).Slot(e).Bounds.Clamp(d.replicas()) != d.replicas() {
				w.failf("the MachineDeployment of %s is missing or outside its bounds", e.Name)
			}
		}
		if slices.ContainsFunc(domains, func(d string) bool { return w.health[d] == dead }) {
			continue
		}
		if slices.ContainsFunc(stored, func(e entries.Entry) bool {
			return (stranded || p.ReplicasPerDomain != nil && slices.Contains(w.manifest.evacuated, e.FailureDomain)) && outdated(w.deployment(e.Name))
		}) {
			continue // it cannot shrink before it has rolled, and nothing rolls in an evacuated domain
		}
		stored = slices.DeleteFunc(stored, func(e entries.Entry) bool {
			return (entries.Live{}).Slot(e).Phase == pool.Kept && w.manifest.holds(e.FailureDomain)
		})
		if slices.ContainsFunc(stored, entries.IsMoving) {
			w.failf("the move of the pool %s has not ended:\n%s", p.Name, w.Status())
		}
		// A new Cluster is refused while the annotation names a domain that is no longer declared.
		if fresh != nil && !stranded {
			w.compare(stored, ofPool(fresh, p.Name))
		}
	}
	if fresh != nil {
		w.compare(ofPool(w.stored, ""), ofPool(fresh, ""))
	}
}

func ofPool(cluster *clusterv1.Cluster, name string) []entries.Entry {
	list := slices.DeleteFunc(slices.Clone(entries.Of(cluster)), func(e entries.Entry) bool { return entries.Pool(e) != name })
	slices.SortFunc(list, func(a, b entries.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// compare requires the same entries, but lets a pool's remainder lie in other domains.
func (w *World) compare(stored, fresh []entries.Entry) {
	type summary struct {
		Entries     []entries.Entry
		Least, Most []int32
	}
	summarize := func(list []entries.Entry) (s summary) {
		for _, e := range list {
			if e = *e.DeepCopy(); entries.Pool(e) != "" {
				bounds := entries.SizeOf(e, nil).Bounds
				s.Least, s.Most, e.Replicas = append(s.Least, bounds.Min), append(s.Most, bounds.Max), nil
				entries.Unannotate(&e, entries.BoundsAnnotations...)
			}
			entries.DropImpliedOrder(&e, nil)
			s.Entries = append(s.Entries, e)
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
		if w.manifest.holds(d.domain()) && entries.IsOnDelete(d.object) && d.outdated() {
			heldBack = true // an entry that is kept keeps its gate too
			continue
		}
		p := w.manifest.pool(d.owner)
		if d.guarded && (slices.Contains(w.manifest.evacuated, d.domain()) || p != nil && len(w.manifest.usable(p)) == 0) {
			continue // nothing rolls in an evacuated domain, so a pool that has no other may not finish its move
		}
		if d.deleting() || len(d.machines) != int(d.replicas()) || d.count(available) != d.replicas() {
			w.failf("%s asks for %d Machines and has %d:\n%s", d.entry, d.replicas(), len(d.machines), w.Status())
		}
		if d.paused() || d.outdated() {
			w.failf("%s is paused or outdated:\n%s", d.entry, w.Status())
		}
	}
	if heldBack || len(w.manifest.evacuated) > 0 && w.manifest.placement.Rollout.Strategy == api.OneDomainAtATime {
		return
	}
	if w.upgrading() {
		w.failf("the upgrade has not ended")
	}
	want := w.manifest.object().Annotations
	if len(w.manifest.terms) == 0 {
		delete(want, evacuation.TermsAnnotation)
	}
	if !maps.Equal(want, w.stored.Annotations) {
		w.failf("the Cluster's annotations are %v, and the user wrote %v", w.stored.Annotations, want)
	}
	if settled := w.Settled(); settled != "Settled" && w.manifest.controlPlane.Replicas == nil { // the model makes no Machine for a control plane
		w.failf("the Cluster is at rest, and its condition says %s", settled)
	}
}
