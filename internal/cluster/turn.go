package cluster

import (
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/pkg/api"
)

// RolloutPolicy gathers how a Cluster's rollouts go. turn is the stored one.
func RolloutPolicy(t *State, turn rollout.Turn) rollout.Policy {
	r := t.Layout.Rollout
	return rollout.Policy{
		Order: r.Order, Soak: time.Duration(r.SoakSeconds) * time.Second, NeedsApproval: r.Approval == api.Manual,
		Approved: Approval(turn) != "" && t.Cluster.Annotations[marks.Approved] == Approval(turn),
		Paused:   metav1.HasAnnotation(t.Cluster.ObjectMeta, marks.RolloutPaused), Evacuated: t.Layout.Evacuated, Held: t.Held,
	}
}

// TurnOf reads a Cluster's turn. One that cannot be read counts as none, so the rollout starts again from the first outdated domain.
func TurnOf(cluster *clusterv1.Cluster) rollout.Turn {
	var turn rollout.Turn
	text := cluster.Annotations[marks.Turn]
	if text == "" || json.Unmarshal([]byte(text), &turn) != nil || !slices.Contains([]rollout.Stage{rollout.Rolling, rollout.Soaking, rollout.Recovering, rollout.Skipped}, turn.Stage) {
		return rollout.Turn{}
	}
	return turn
}

// StoreTurn writes a turn into a Cluster, and removes an approval that was for another.
func StoreTurn(cluster *clusterv1.Cluster, turn rollout.Turn) {
	if cluster.Annotations[marks.Approved] != Approval(turn) {
		delete(cluster.Annotations, marks.Approved)
	}
	if delete(cluster.Annotations, marks.Turn); turn.Stage != "" {
		turn.Since, turn.Ended = turn.Since.Truncate(time.Second), turn.Ended.Truncate(time.Second)
		text, _ := json.Marshal(turn) // this fails only for a year that cannot have been read
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, marks.Turn, string(text))
	}
}

// Approval returns the value that approves a turn, or "" for one that has not ended.
func Approval(turn rollout.Turn) string {
	if turn.Ended.IsZero() {
		return ""
	}
	return turn.Domain + "@" + turn.Ended.UTC().Format(time.RFC3339)
}
