package cluster_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-faultline/faultline/internal/cluster"
	"github.com/capi-faultline/faultline/internal/engine/rollout"
	"github.com/capi-faultline/faultline/internal/marks"
)

func TestAnApprovalCountsForOneTurn(t *testing.T) {
	ended := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	object, turn := &clusterv1.Cluster{}, rollout.Turn{Domain: "a", Stage: rollout.Soaking, Since: ended, Ended: ended}
	cluster.StoreTurn(object, turn)
	assert.Equal(t, map[string]string{
		"capi-faultline.github.io/rollout": `{"domain":"a","stage":"Soaking","since":"2026-01-02T03:04:05Z","ended":"2026-01-02T03:04:05Z"}`,
	}, object.Annotations)
	assert.Equal(t, turn, cluster.TurnOf(object))

	object.Annotations[marks.Approved] = "a@2026-01-02T03:04:05Z"
	turn.Stage, turn.Since = rollout.Recovering, ended.Add(time.Hour)
	cluster.StoreTurn(object, turn)
	assert.Contains(t, object.Annotations, marks.Approved)
	cluster.StoreTurn(object, rollout.Turn{})
	assert.Empty(t, object.Annotations)
}
