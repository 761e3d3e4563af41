package model

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/entries"
	"github.com/capi-faultline/faultline/internal/rollout"
	"github.com/capi-faultline/faultline/pkg/api"
)

func (d *deployment) paused() bool { return ptr.Deref(d.object.Spec.Paused, false) }

// rolls reports whether Cluster API is replacing a MachineDeployment's Machines.
func (d *deployment) rolls() bool {
	return !d.deleting() && !d.paused() && !entries.IsOnDelete(d.object) && d.outdated()
}

func (d *deployment) outdated() bool {
	return slices.ContainsFunc(d.machines, func(m *machine) bool { return m.state != deleting && m.build != d.build() })
}

// guard notes which MachineDeployments have got behind a gate. One that was rolling when the strategy was turned on cannot be stopped at once.
func (w *World) guard() {
	for _, d := range w.deployments {
		switch {
		case w.manifest.placement.Rollout.Strategy != api.OneDomainAtATime || d.owner == "":
			d.guarded = false
		case !w.unadmitted && !slices.ContainsFunc(entries.Of(w.stored), named(d.entry)):
			d.guarded = false // all its machines are about to go
		case !w.unadmitted && w.caughtUp(w.stored) && (d.paused() || entries.IsOnDelete(d.object)):
			d.guarded = true
		}
	}
}

// replace deletes a Machine for a rollout, and checks that at most one domain loses pool machines so at any time.
func (w *World) replace(d *deployment, m *machine) {
	for _, other := range w.deployments {
		if d.guarded && other.guarded && other.domain() != d.domain() && other.rolls() && w.mayMake(other.version()) {
			w.failf("%s and %s roll together", d.entry, other.entry)
		}
	}
	if n := len(w.rolled); d.owner != "" && (n == 0 || w.rolled[n-1] != d.domain()) {
		w.rolled = append(w.rolled, d.domain())
	}
	w.set(d, m, deleting)
}

// checkTurns holds hand-written MachineDeployments to the user's upgrade-concurrency while the pools are gated. A move may raise it further.
func (w *World) checkTurns(cluster *clusterv1.Cluster, starts entries.Entry) {
	if entries.Pool(starts) != "" || cluster != w.stored || w.disturbed {
		return
	}
	upgrading := int32(1)
	for _, d := range w.deployments {
		if d.owner == "" && d.upgrading() {
			upgrading++
		}
	}
	if limit := number(cmp.Or(w.manifest.concurrency, "1")); upgrading > limit {
		w.failf("%d hand-written MachineDeployments upgrade together, and the user allows %d", upgrading, limit)
	}
}

// Rolled lists the domains in the order in which their pools lost machines to rollouts.
func (w *World) Rolled() string { return strings.Join(w.rolled, " ") }

// say is faultline rollout.
func (w *World) say(verb string) {
	next := w.stored.DeepCopy()
	switch verb {
	case "pause":
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, rollout.PausedAnnotation, "true")
	case "resume":
		delete(next.Annotations, rollout.PausedAnnotation)
	case "approve":
		if approval := rollout.Approval(rollout.TurnOf(next)); approval != "" {
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, rollout.ApprovedAnnotation, approval)
		}
	}
	w.store(next)
}

// breakMachine has one available Machine fail for good, and the health check choose it.
func (w *World) breakMachine(d *deployment) {
	if m := first(d.machines, available); m != nil {
		m.broken = true
		w.excuse(d.owner, 1)
		w.set(d, m, lost)
	}
}
