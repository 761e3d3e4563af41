package model

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// Promise 5 is checked without asking the engine. Each pool has a floor: the available machines
// that it has been seen to have, cut to its size at each edit, and lowered by losses that no edit has caused.

func (w *World) availableTo(name string) (n int32) {
	for _, d := range w.deployments {
		if d.owner == name {
			n += d.count(available)
		}
	}
	return n
}

// excuse lowers a pool's floor for machines that die, or that the autoscaler removes.
func (w *World) excuse(name string, n int32) {
	if name != "" {
		w.floors[name] = max(0, w.floors[name]-n)
	}
}

// excuseMachine does so for one Machine, if that is available.
func (w *World) excuseMachine(d *deployment, m *machine) {
	if m.state == available {
		w.excuse(d.owner, 1)
	}
}

func (w *World) checkFloors() {
	w.guard()
	w.schedule()
	w.checkSpills()
	for name, floor := range w.floors {
		if n := w.availableTo(name); n < floor {
			w.failf("the pool %s has %d available machines, and is owed %d", name, n, floor)
		}
	}
	if w.unadmitted || !w.caughtUp(w.stored) {
		return
	}
	for i, p := range w.manifest.placement.WorkerPools {
		var sure int32
		moving := false
		for _, e := range entries.Of(w.stored) {
			if entries.Pool(e) == p.Name {
				if d := w.deployment(e.Name); d != nil && w.manifest.pool(d.owner) == nil {
					d.owner = p.Name // it was made from an earlier entry of that name
				}
				sure, moving = sure+w.sureOf(e), moving || entries.IsMoving(e) || e.Metadata.Annotations[marks.Spill] != ""
			}
		}
		// In a move, a spill or an evacuation an autoscaled pool has more than its size.
		if p.Autoscaling == nil || !moving && len(evacuation.BaselinesOf(w.stored)[p.Name]) == 0 {
			w.floors[p.Name] = max(w.floors[p.Name], min(sure, w.manifest.size(&w.manifest.placement.WorkerPools[i])))
		}
	}
}

// caughtUp reports whether Cluster API has carried out a Cluster, and is acting on no earlier one.
func (w *World) caughtUp(cluster *clusterv1.Cluster) bool {
	return w.carriedOut == cluster.Generation && (w.read == nil || w.read.Generation == cluster.Generation)
}

// sureOf returns the available machines of an entry that are not about to go.
func (w *World) sureOf(e entries.Entry) int32 {
	d := w.deployment(e.Name)
	if d == nil || d.deleting() {
		return 0
	}
	allowed := min(d.replicas(), d.count(alive...)-d.going(), ptr.Deref(e.Replicas, d.replicas()))
	if entries.Pool(e) != "" {
		allowed = min(allowed, entries.StateOf(e).Bounds.Max)
	}
	if r := entries.ReplacementOf(e); r.Machine != "" {
		allowed = min(allowed, r.Size)
	}
	if bounds, bounded := boundsOf(e.Metadata.Annotations); bounded {
		allowed = min(allowed, bounds.Max)
	}
	sure := d.count(available)
	if d.rolls() { // a rolling update goes by the MachineSets' statuses
		var counted int32
		for _, s := range d.sets {
			counted += s.available()
		}
		sure = min(sure, counted)
	}
	going := d.count(alive...) - allowed
	if _, replaced := w.machine(entries.ReplacementOf(e).Machine); replaced != nil && replaced.alive() && replaced.marked() {
		going = max(going, 1)
	}
	return max(0, sure-max(0, going))
}

// nextOwner returns the pool that the manifest makes answer for a MachineDeployment.
func (w *World) nextOwner(d *deployment, before *clusterv1.Cluster) string {
	m := w.manifest
	if slices.ContainsFunc(m.handWritten, named(d.entry)) {
		return ""
	}
	stored, stays := entries.ByName(entries.Of(w.stored))[d.entry]
	if stays && (d.count(alive...) == 0 || !w.unadmitted && !slices.ContainsFunc(entries.Of(before), named(d.entry))) {
		return entries.Pool(stored) // the name of an entry that is empty, or has been given up, is free
	}
	if m.pool(d.owner) != nil {
		return d.owner
	}
	for _, p := range m.placement.WorkerPools {
		if slices.Contains(strings.Split(p.Replaces, ","), cmp.Or(d.owner, d.entry)) {
			return p.Name
		}
	}
	return entries.Pool(stored) // a pool may take over an entry that has its name
}

// admittedWrite hands each floor to the pool that now answers for its machines.
func (w *World) admittedWrite(before *clusterv1.Cluster) {
	w.checkKept(before)
	handedOver := map[string]string{}
	for _, d := range w.deployments {
		switch owner := w.nextOwner(d, before); {
		case owner == d.owner:
			continue
		case d.owner != "" && owner != "" && w.manifest.pool(d.owner) == nil && slices.Contains(strings.Split(w.manifest.pool(owner).Replaces, ","), d.owner):
			handedOver[d.owner] = owner
		case d.owner != "":
			w.excuse(d.owner, d.count(available))
		case w.caughtUp(before) && slices.ContainsFunc(entries.Of(before), named(d.entry)):
			w.floors[owner] += w.sureOf(entries.ByName(entries.Of(before))[d.entry])
		}
		defer func(owner string) { d.owner = owner }(w.nextOwner(d, before))
	}
	for from, to := range handedOver {
		w.floors[to] += w.floors[from]
	}
	for name := range w.floors {
		if p := w.manifest.pool(name); p != nil {
			w.floors[name] = min(w.floors[name], w.manifest.size(p))
		} else {
			delete(w.floors, name)
		}
	}
	w.unadmitted, w.claimed, w.migrating = false, false, false
}

// missedWrite lets go of the entries that a write has dropped, if the hooks let it pass: nobody can save those.
func (w *World) missedWrite() {
	w.unadmitted, w.behind = true, true
	held := w.hooksRefuse(w.stored)
	for _, d := range w.deployments {
		owner, dropped := d.owner, !slices.ContainsFunc(entries.Of(w.stored), named(d.entry))
		switch {
		case held && dropped:
			owner = d.object.Labels[api.PoolLabel] // what Cluster API had not carried out yet is forgotten
		case !held && (dropped || slices.ContainsFunc(w.manifest.handWritten, named(d.entry))):
			owner = ""
		}
		if owner != d.owner {
			w.excuse(d.owner, d.count(available))
			d.owner = owner
		}
	}
}
