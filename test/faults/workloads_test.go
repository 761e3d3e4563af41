package faults

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestARolloutWaitsForTheDatabaseThroughARestart(t *testing.T) {
	s := scene.NewShop(t, management)
	before, replica, journal := s.State(), s.ReplicaOn("p-a"), s.Journal()
	s.KeepReplicas(2)

	s.Inside.Hold(func(*corev1.Pod) bool { return true })
	s.NewImage("11ms")
	waits := "Waiting: the rollout in a waits for the StatefulSet default/db, which has the Pod " + replica + " not ready"
	assert.Regexp(t, `rollout +checking +waiting +waiting`, s.Status(waits))
	s.Event(s.Name, "the Pod "+replica)

	require.NoError(t, s.Faultline.Stop(t.Context()))
	require.NoError(t, s.Faultline.Start(t.Context()))
	s.AwaitLook()
	s.Status(waits)
	assert.Equal(t, "a", journal.Domains())

	s.Inside.Hold(nil)
	s.AssertReplaced(before, s.RolledOut(), "p-a", "p-b", "p-c")
	assert.Equal(t, "a b c", journal.Domains())
	s.AwaitReplicas(3)

	s.Until("the connection to end", func(ctx context.Context) error {
		metrics, err := s.Faultline.Scrape(ctx)
		if err == nil && regexp.MustCompile(`capi_cluster_cache_connection_up\{.*`+s.Namespace).MatchString(metrics) {
			err = errors.New("it is still up")
		}
		return err
	})
	assert.Contains(t, s.Faultline.Logs(), `"Connected"`)
	assert.NotContains(t, s.Faultline.Logs()+s.Run("get", "events,clusters", "-o", "yaml"), s.Config.BearerToken)
}
