package model

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/cluster/entries"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/placement"
	"github.com/capi-faultline/faultline/pkg/api"
)

func (d *deployment) paused() bool { return ptr.Deref(d.object.Spec.Paused, false) }

// rolls reports whether Cluster API is replacing a MachineDeployment's Machines.
func (d *deployment) rolls() bool {
	return !d.deleting() && !d.paused() && !cluster.IsOnDelete(d.object) && d.outdated()
}

func (d *deployment) outdated() bool {
	return slices.ContainsFunc(d.machines, func(m *machine) bool { return m.state != deleting && m.set.build != d.build() })
}

// guard notes which MachineDeployments have got behind a gate. One that was rolling when its pool got a gate cannot be stopped at once.
func (w *World) guard() {
	for _, d := range w.deployments {
		p := w.manifest.pool(d.owner)
		e, stored := w.entry(d)
		// A turn that is stopped half way goes on until the topology controller has applied the entry that faultline then writes.
		stopping := d.mixed() && d.applied.Rollout.Strategy.Type != clusterv1.OnDeleteMachineDeploymentStrategyType
		closed := d.paused() && d.asked() <= d.replicas() && d.going() == 0 && !stopping
		holds := closed && !w.unadmitted && w.caughtUp(w.stored) && stored && !d.deleting() && d.replicas() <= allowedBy(e, d)
		d.inTurn = d.inTurn && !closed
		d.guarded = p != nil && w.manifest.hasGate(p) && (stored || w.unadmitted) && (d.guarded || holds)
		w.releaseVolumes(d)
		switch {
		case d.owner == "" && (stored || w.unadmitted):
			d.manual = false
		case p != nil && w.manifest.isManual(p):
			d.manual = d.manual || holds
		case p != nil && d.entry == placement.EntryName(p, d.domain()):
			d.manual = false
		}
	}
}

// rollOut is for a MachineDeployment that gives up an outdated Machine. At most one domain loses pool machines so at any time.
func (w *World) rollOut(d *deployment) {
	for _, other := range w.deployments {
		if d.guarded && !d.paused() && other.guarded && other.domain() != d.domain() && other.rolls() && w.mayMake(other.version()) {
			w.failf("%s and %s roll together", d.entry, other.entry)
		}
	}
	if d.owner != "" {
		w.takeTurn(d.domain(), d.guarded)
	}
}

// takeTurn notes that a domain loses Machines to a rollout. Under manual approval, each further one needs an approval or a new change.
func (w *World) takeTurn(domain string, guarded bool) {
	if n := len(w.rolled); n > 0 && w.rolled[n-1] == domain {
		return
	}
	w.rolled = append(w.rolled, domain)
	if !guarded || cmp.Or(w.manifest.placement.Rollout.Approval, api.Automatic) == api.Automatic {
		return
	}
	if w.permits--; w.permits < 0 {
		w.failf("%s rolls without approval", domain)
	}
}

// checkTurns holds hand-written MachineDeployments to the user's upgrade-concurrency while the pools are gated. A move may raise it further.
func (w *World) checkTurns(cluster *clusterv1.Cluster, starts entries.Entry) {
	if entries.Pool(starts) != "" || cluster != w.stored || w.disturbed {
		return
	}
	upgrading := int32(1)
	for _, d := range w.deployments {
		if d.owner == "" && d.upgrading() && !d.paused() {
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
func (w *World) say(verb string, args ...string) {
	if verb == "approve" && w.approveWorkloads() {
		return
	}
	next := w.stored.DeepCopy()
	switch verb {
	case "pause":
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, marks.RolloutPaused, "true")
		if len(args) > 0 {
			marks.Set(next, marks.RolloutPaused, marks.JSON(schedule.Pause{Until: timeOf(args[0])}))
		}
	case "resume":
		delete(next.Annotations, marks.RolloutPaused)
	case "approve":
		if s := w.survey(); s.State != nil && s.ApproveTurn() != "" {
			marks.Set(next, marks.Approved, string(s.ApproveTurn()))
			w.urgent = w.urgent || s.ApproveTurn() == s.Rollout.Approval.Urgent()
			w.permits++
		}
	}
	if w.unadmitted || w.migrating || !w.faultline.Matches(next, w.stored, "faultline-rollout") {
		w.store(next)
	} else if admitted, _ := w.admit(next, w.stored, "faultline-rollout"); admitted != nil {
		w.store(admitted)
	}
}
