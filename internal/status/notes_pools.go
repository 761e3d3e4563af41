package status

import (
	"fmt"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
)

// lastResort ends advice whose command deletes a Machine.
const lastResort = "or as a last resort delete the Machine, which loses the data on it"

// MoveNote says which entries a moving pool holds on to, and until when.
func MoveNote(p review.Pool) Note {
	var targets []string
	for _, e := range p.Entries {
		if !e.HasNoShare() {
			targets = append(targets, fmt.Sprint(e.Target-e.Spill.Spilled, " in ", e.Domain))
		}
	}
	going := inPhase(p, pool.Leaving)
	if len(going) == 0 && len(inPhase(p, pool.Surplus)) > 0 {
		going = []string{"its surplus"}
	}
	if len(going) == 0 {
		return moving(PoolMoving, "the pool %s is being scaled to %s", p.Name, words.List(targets))
	}
	return moving(PoolMoving, "the pool %s keeps %s until it has %s available", p.Name, words.List(going), words.List(targets))
}

func inPhase(p review.Pool, phase pool.Phase) (names []string) {
	for _, e := range p.Entries {
		if e.Phase == phase {
			names = append(names, e.Name)
		}
	}
	return names
}

func entryNames(p review.Pool) (names []string) {
	for _, e := range p.Entries {
		names = append(names, e.Name)
	}
	return names
}

func (r reporter) poolNotes() (notes []Note) {
	for _, p := range r.Pools {
		notes = append(notes, r.notesOfPool(p)...)
	}
	return notes
}

// notesOfPool words a pool's waits. Once one of a move's is stuck, so is the move.
func (r reporter) notesOfPool(p review.Pool) (notes []Note) {
	move := MoveNote(p)
	for _, w := range p.Waits {
		switch {
		case w.For == engine.ReplacementTurns:
			move = waiting(RolloutWaiting, "the pool %s is available, and gives up %s one domain at a time", p.Name, words.List(inPhase(p, pool.Leaving)))
			continue
		case w.For == engine.Schedule:
			move = waiting(PoolWaiting, "the pool %s is available, and gives up no Machine %s", p.Name, cluster.NextStart(r.State.Closure))
			continue
		case w.For == engine.Shortfall || w.For == engine.SpillRecovery:
			notes = append(notes, r.spillNote(p, w))
			continue
		case w.IsForWorkloads():
			notes = append(notes, r.workloadNotes(w, "the removal of "+w.Entry, PoolWaiting, PoolStuck)...)
			continue
		case w.For == engine.ClusterAPI && r.waitsForWorkloads(entryNames(p)...):
			move = waiting(PoolWaiting, "the pool %s is available, and is yet to give up the Machines that it no longer needs", p.Name)
			continue
		}
		t, needsUser := r.moveWait(p.Name, w)
		switch {
		case r.IsStuck(w):
			move = warning(PoolStuck, "%s", move.Message)
			notes = append(notes, r.timedNote(w, t, PoolMoving, PoolStuck))
		case needsUser:
			notes = append(notes, warning(PoolStuck, "%s", t.message).run(t.command))
		case w.For == engine.Availability && r.hasUnmetGates(w.Entry):
			notes = append(notes, moving(PoolMoving, "the pool %s waits for %s", p.Name, machineAndGates(r.live.FirstUnavailable(w.Entry))))
		case w.For != engine.Availability && w.For != engine.ClusterAPI: // the move's own note says as much as these
			notes = append(notes, r.timedNote(w, t, PoolMoving, PoolStuck))
		}
	}
	if !p.Moving() {
		return notes
	}
	return append([]Note{move}, notes...)
}

// moveWait says what a move waits for and what frees it, and whether it is plain already that this needs the user.
func (r reporter) moveWait(poolName string, w engine.Wait) (t timed, needsUser bool) {
	md, unavailable := w.Entry, r.live.FirstUnavailable(w.Entry)
	if found := r.live.DeploymentOf(w.Entry); found != nil {
		md = found.Name
	}
	// A MachineDeployment may create no more Machines until one that it has is available.
	blockedByMachine := w.For == engine.MachineCreation && unavailable != nil && r.live.IsOverdue(unavailable)
	switch {
	case blockedByMachine, w.For == engine.Availability && unavailable != nil:
		return timed{
			message: fmt.Sprintf("the pool %s waits for %s, which is not available; evacuate %s if that is at fault, %s", poolName, machineAndGates(unavailable), w.Domain, lastResort),
			command: r.State.Kubectl("delete", "machine", unavailable.Name),
		}, r.live.StuckAfter.Exceeded(cluster.UnavailableSince(unavailable), r.Now)
	case w.For == engine.DeploymentCreation:
		return timed{
			message: "Cluster API is yet to create " + w.Entry + "; if that lasts, the Cluster's TopologyReconciled condition says why",
			command: r.describeCluster(),
		}, false
	case w.For == engine.UserPause:
		return timed{
			message: "the MachineDeployment " + md + " is paused, so it makes no Machine",
			command: r.State.Kubectl("annotate", "machinedeployment", md, clusterv1.PausedAnnotation+"-"),
		}, true
	case w.For == engine.UpgradeSlot:
		return timed{
			message: "the MachineDeployment " + md + " makes no Machine before its turn in the upgrade; " +
				"the Cluster's TopologyReconciled condition says whose turn it is, and evacuating that one's domain frees it",
			command: r.describeCluster(),
		}, false
	case w.For == engine.DeferredUpgrade:
		return timed{
			message: "the MachineDeployment " + md + " makes no Machine while its upgrade is deferred or held; remove the annotation defer-upgrade or hold-upgrade-sequence",
		}, true
	case w.For == engine.MachineCreation:
		return timed{
			message: "the MachineDeployment " + md + " is yet to make its Machines; if that lasts, its ScalingUp condition says why",
			command: r.State.Kubectl("describe", "machinedeployment", md),
		}, false
	}
	return timed{message: "the pool " + poolName + " waits for Cluster API to carry out the Cluster's entries", command: r.describeCluster()}, false
}

// spillNote says what has spilled, from where and since when, or what is about to.
func (r reporter) spillNote(p review.Pool, w engine.Wait) Note {
	if w.For == engine.Shortfall {
		short := fmt.Sprintf("the pool %s is short in %s since %s", p.Name, w.Domain, words.Time(w.Since))
		if r.IsStuck(w) {
			return warning(PoolStuck, "%s, and no more can spill; evacuate %s if that is at fault", short, w.Domain)
		}
		return moving(PoolShort, "%s, and what is missing at %s spills to its other domains", short, words.Time(w.Until))
	}
	var to []string
	for _, e := range p.Entries {
		if e.Spill.Extra > 0 {
			to = append(to, e.Domain)
		}
	}
	return warning(Spilled, "the pool %s has spilled %s from %s to %s since %s; %[3]s takes its share back once its own machines are available",
		p.Name, words.Count(w.Machines, "machine"), w.Domain, words.List(to), words.Time(w.Since))
}
