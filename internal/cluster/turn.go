package cluster

import (
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// TurnOf reads a Cluster's turn. One that cannot be read counts as none, so the rollout starts again from the first outdated domain.
func TurnOf(object *clusterv1.Cluster) rollout.Turn {
	turn, _ := marks.ReadJSON[rollout.Turn](object.Annotations, marks.Turn)
	if !slices.Contains(rollout.Stages, turn.Stage) {
		return rollout.Turn{}
	}
	return turn
}

// StoreTurn writes a turn into a Cluster, and removes an approval that was for another.
func StoreTurn(object *clusterv1.Cluster, turn rollout.Turn) {
	if !rollout.Approval(object.Annotations[marks.Approved]).IsFor(turn) {
		delete(object.Annotations, marks.Approved)
	}
	delete(object.Annotations, marks.Turn)
	if turn.UnderWay() {
		turn.Since, turn.Ended = turn.Since.Truncate(time.Second), turn.Ended.Truncate(time.Second)
		marks.Set(object, marks.Turn, marks.JSON(turn))
	}
}

// RolloutPolicy reads for the rollout engine how the Cluster's rollouts go.
func (s *State) RolloutPolicy() rollout.Policy {
	r := s.Layout.Rollout
	return rollout.Policy{
		Order:              r.Order,
		Soak:               time.Duration(r.SoakSeconds) * time.Second,
		NeedsApproval:      r.Approval == api.Manual,
		FirstNeedsApproval: r.Approval == api.BeforeEachDomain,
		Approval:           rollout.Approval(s.Cluster.Annotations[marks.Approved]),
		Closure:            s.Closure,
		Evacuated:          s.Layout.Evacuated,
		Held:               s.Held,
		Verdict:            s.Live.Workloads.Verdict(s.Live.Now),
		ControlPlaneSince:  controlPlaneProgress(s.Live.Members()),
	}
}

// controlPlaneProgress returns when the control plane's rollout last made progress, or zero if none of its Machines is outdated.
func controlPlaneProgress(members []*clusterv1.Machine) time.Time {
	i := slices.IndexFunc(members, IsOutdated)
	if i < 0 {
		return time.Time{}
	}
	newest := members[len(members)-1]
	return engine.Later(changedAt(members[i], clusterv1.MachineUpToDateCondition), newest.CreationTimestamp.Time)
}
