package turnmarks_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/turnmarks"
)

func TestAnApprovalCountsForOneTurn(t *testing.T) {
	ended := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	cluster, turn := &clusterv1.Cluster{}, rollout.Turn{Domain: "a", Stage: rollout.Soaking, Since: ended, Ended: ended}
	turnmarks.Store(cluster, turn)
	assert.Equal(t, map[string]string{
		"capi-faultline.github.io/rollout": `{"domain":"a","stage":"Soaking","since":"2026-01-02T03:04:05Z","ended":"2026-01-02T03:04:05Z"}`,
	}, cluster.Annotations)
	assert.Equal(t, turn, turnmarks.TurnOf(cluster))

	cluster.Annotations[marks.Approved] = "a@2026-01-02T03:04:05Z"
	turn.Stage, turn.Since = rollout.Recovering, ended.Add(time.Hour)
	turnmarks.Store(cluster, turn)
	assert.Contains(t, cluster.Annotations, marks.Approved)
	turnmarks.Store(cluster, rollout.Turn{})
	assert.Empty(t, cluster.Annotations)
}
