package status

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/schedule"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/words"
)

// closedNotes show a closed schedule where no rollout's wait does.
func (r reporter) closedNotes() []Note {
	isTold := r.Rollout != nil && slices.ContainsFunc(r.Rollout.Waits, func(w engine.Wait) bool { return w.For == engine.Schedule || w.For == engine.Resumption })
	if !r.State.Closure.IsClosed() || isTold {
		return nil
	}
	return []Note{ClosedNote(r.State)}
}

// ClosedNote words a closed schedule.
func ClosedNote(s *cluster.State) Note {
	note := waiting(Closed, "%s", review.ClosedLine(s))
	if s.Closure.Cause == schedule.Paused {
		return note.run(s.RolloutCommand("resume"))
	}
	return note
}

func (r reporter) scheduleNote(w engine.Wait) Note {
	closure := r.State.Closure
	text := "the rollout does not start in " + DomainName(w.Domain) + " " + cluster.NextStart(closure)
	if closure.Cause == schedule.OutsideWindows {
		text += "; for an urgent fix, faultline rollout approve starts this one turn now"
	}
	return waiting(RolloutWaiting, "%s", text)
}

func (r reporter) stagingNote() Note {
	const startsOnce = "the rollout starts once "
	s := r.Staging
	if s == nil {
		return waiting(RolloutWaiting, startsOnce+"the Clusters in rollout.after have had the change")
	}
	switch those := someClusters(s.Clusters); s.Obstacle {
	case review.Unreadable:
		return warning(RolloutWaiting, "the rollout waits, since the Clusters in rollout.after cannot be read: %v", s.Err)
	case review.NoneSelected:
		return warning(RolloutStuck, "the rollout waits, since rollout.after selects no Cluster with %s; label one, or correct or remove rollout.after", s.Staging)
	case review.Cycle:
		return warning(RolloutStuck, "the rollout waits for itself: this Cluster rolls after %s; change rollout.after or the labels, so that one of them goes first",
			strings.Join(clusterNames(s.Clusters), ", which rolls after "))
	case review.LowerVersion:
		return waiting(RolloutWaiting, startsOnce+"Kubernetes %s has reached %s", r.Cluster.Spec.Topology.Version, those)
	case review.Unsteady:
		return waiting(RolloutWaiting, startsOnce+"all Machines are up to date and available in %s", those)
	case review.Soaking:
		return waiting(RolloutWaiting, "the rollout does not start before %s, when the change has soaked in %s", words.Time(s.Soaked), those)
	}
	return waiting(RolloutWaiting, startsOnce+"Cluster API has reconciled %s with the present ClusterClass", someClusters(s.Clusters))
}

func someClusters(keys []client.ObjectKey) string {
	const most = 3
	if len(keys) > most {
		return words.List(clusterNames(keys[:most])) + " and other Clusters"
	}
	return words.List(clusterNames(keys))
}

func clusterNames(keys []client.ObjectKey) (names []string) {
	for _, key := range keys {
		names = append(names, key.String())
	}
	return names
}
