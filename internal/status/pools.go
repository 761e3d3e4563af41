package status

import (
	"fmt"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/pool"
	"github.com/capi-faultline/faultline/internal/prepare"
	"github.com/capi-faultline/faultline/internal/words"
)

// MoveNote says what a moving pool keeps, and until when.
func MoveNote(p prepare.Pool) Note {
	var targets, kept []string
	surplus := false
	for _, slot := range p.Step.Entries {
		if surplus = surplus || slot.Phase == pool.Surplus; slot.Phase == pool.Leaving {
			kept = append(kept, slot.Name)
		} else if slot.Phase != pool.Kept {
			targets = append(targets, fmt.Sprint(slot.Target-slot.Spill.Spilled, " in ", slot.Domain))
		}
	}
	if surplus && len(kept) == 0 {
		kept = []string{"its surplus"}
	}
	if len(kept) == 0 {
		return Note{Reason: "PoolMoving", Moving: true, Message: fmt.Sprintf("the pool %s is being scaled to %s", p.Name, words.List(targets))}
	}
	return Note{Reason: "PoolMoving", Moving: true, Message: fmt.Sprintf("the pool %s keeps %s until it has %s available", p.Name, words.List(kept), words.List(targets))}
}

// poolNotes words the engine's waits. One that has lasted too long is stuck, and then so is its move.
func (s Subject) poolNotes(p prepare.Pool, live cluster.Live, now time.Time) []Note {
	var notes []Note
	late := false
	for _, w := range p.Step.Waits {
		if w.For == engine.Shortfall || w.For == engine.SpillRecovery {
			notes = append(notes, s.spillNote(p, w, now))
			continue
		}
		if w.For == engine.ReplacementTurns {
			return append(notes, turnsNote(p))
		}
		if ill := firstUnavailable(live.MachinesOf(w.Entry)); ill != nil && w.For == engine.Availability && cluster.UnavailableSince(ill).After(w.Since) && ill.Status.NodeRef.IsDefined() {
			w.Since = cluster.UnavailableSince(ill) // a wait starts when its cause does
		}
		overdue := s.Patience.Exceeded(w.Since, now)
		late = late || overdue
		note := s.waitNote(p.Name, w, live, now)
		if overdue {
			note.Warning, note.Message = true, note.Message+" (since "+stamp(w.Since)+")"
		}
		if note.Reason = "PoolStuck"; !note.Warning {
			if w.For == engine.Availability || w.For == engine.ClusterAPI {
				continue // the move's own note says as much
			}
			note.Reason, note.Moving, note.Command = "PoolMoving", true, ""
		}
		notes = append(notes, note)
	}
	if !p.Step.Moving() {
		return notes
	}
	move := MoveNote(p)
	if late {
		move.Reason, move.Moving, move.Warning = "PoolStuck", false, true
	}
	return append([]Note{move}, notes...)
}

// lastResort ends advice whose command deletes a Machine.
const lastResort = "or as a last resort delete the Machine, which loses the data on it"

// turnsNote is for a pool that is whole, and gives up the entries that it replaces one domain at a time.
func turnsNote(p prepare.Pool) Note {
	var replaced []string
	for _, slot := range p.Step.Entries {
		if slot.Phase == pool.Leaving {
			replaced = append(replaced, slot.Name)
		}
	}
	return Note{Reason: "RolloutWaiting", Message: fmt.Sprintf("the pool %s is available, and gives up %s one domain at a time", p.Name, words.List(replaced))}
}

// spillNote says what has spilled, from where and since when, or what is about to.
func (s Subject) spillNote(p prepare.Pool, w engine.Wait, now time.Time) Note {
	if w.For == engine.Shortfall {
		short := fmt.Sprintf("the pool %s is short in %s since %s", p.Name, w.Domain, stamp(w.Since))
		if s.Patience.Exceeded(w.Until, now) {
			return Note{Reason: "PoolStuck", Warning: true, Message: short + ", and no more can spill; evacuate " + w.Domain + " if that is at fault"}
		}
		return Note{Reason: "PoolShort", Moving: true, Message: short + ", and what is missing at " + stamp(w.Until) + " spills to its other domains"}
	}
	var to []string
	for _, slot := range p.Step.Entries {
		if slot.Spill.Extra > 0 {
			to = append(to, slot.Domain)
		}
	}
	return Note{Reason: "Spilled", Warning: true, Message: fmt.Sprintf("the pool %s has spilled %s from %s to %s since %s; %[3]s takes its share back once its own machines are available",
		p.Name, words.Count(w.Machines, "machine"), w.Domain, words.List(to), stamp(w.Since))}
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// waitNote says what is waited for and what frees it. It is a warning if that will not happen by itself.
func (s Subject) waitNote(name string, w engine.Wait, live cluster.Live, now time.Time) Note {
	t, md := s.Topology, w.Entry
	if found := live.DeploymentOf(w.Entry); found != nil {
		md = found.Name
	}
	describeCluster := t.Kubectl("describe", "cluster", t.Cluster.Name)
	awaited, ill := w.For, firstUnavailable(live.MachinesOf(w.Entry))
	if awaited == engine.MachineCreation && ill != nil && cluster.Overdue(s.Patience, ill, now) {
		awaited = engine.Availability
	}
	switch awaited {
	case engine.DeploymentCreation:
		return Note{Command: describeCluster, Message: "Cluster API is yet to create " + w.Entry + "; if that lasts, the Cluster's TopologyReconciled condition says why"}
	case engine.UserPause:
		return Note{Warning: true, Command: t.Kubectl("annotate", "machinedeployment", md, clusterv1.PausedAnnotation+"-"),
			Message: "the MachineDeployment " + md + " is paused, so it makes no Machine"}
	case engine.UpgradeTurn:
		return Note{Command: describeCluster, Message: "the MachineDeployment " + md + " makes no Machine before its turn in the upgrade; " +
			"the Cluster's TopologyReconciled condition says whose turn it is, and evacuating that one's domain frees it"}
	case engine.DeferredUpgrade:
		return Note{Warning: true, Message: "the MachineDeployment " + md + " makes no Machine while its upgrade is deferred or held; " +
			"remove the annotation defer-upgrade or hold-upgrade-sequence"}
	case engine.MachineCreation:
		return Note{Command: t.Kubectl("describe", "machinedeployment", md),
			Message: "the MachineDeployment " + md + " is yet to make its Machines; if that lasts, its ScalingUp condition says why"}
	case engine.Availability:
		if ill != nil {
			return Note{Warning: s.Patience.Exceeded(cluster.UnavailableSince(ill), now), Command: t.Kubectl("delete", "machine", ill.Name), Message: fmt.Sprintf(
				"the pool %s waits for the Machine %s, which is not available; evacuate %s if that is at fault, %s", name, ill.Name, w.Domain, lastResort)}
		}
	}
	return Note{Command: describeCluster, Message: "the pool " + name + " waits for Cluster API to carry out the Cluster's entries"}
}

// firstUnavailable returns the first Machine that is not available and is not being deleted, or nil.
func firstUnavailable(machines []*clusterv1.Machine) *clusterv1.Machine {
	for _, m := range machines {
		if !cluster.IsAvailable(m) && m.DeletionTimestamp.IsZero() {
			return m
		}
	}
	return nil
}
