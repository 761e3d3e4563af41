package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/capi-faultline/faultline/test/internal/scene"
	"github.com/capi-faultline/faultline/test/local"
)

func TestWithoutTheRightToSecretsMachinesAloneCount(t *testing.T) {
	scene.Extra(t, "it needs a management cluster of its own")
	// Stop fails if faultline has been refused any request.
	blind, err := local.Start(t.Context(), local.Options{Values: []string{"workloads.enabled=false"}, Flags: []string{"--workloads=false"}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, blind.Stop()) })
	s := scene.NewShop(t, blind)
	answer, _, _ := s.Try("", "auth", "can-i", "get", "secrets", "--as=system:serviceaccount:faultline-system:faultline")
	assert.Equal(t, "no\n", answer)

	before := s.State()
	s.Inside.Hold(func(*corev1.Pod) bool { return true })
	s.NewImage("11ms")
	s.Replaced(before, "p-a", "p-b", "p-c")
	s.RolledOut()
	s.AwaitReplicas(0) // this is what the default prevents

	assert.Contains(t, s.CLI("evacuate", s.Name, "c", "--wait", "--timeout=4m"), "Done.")
	s.AwaitCordons()
	s.CLI("evacuate", s.Name, "c", "--undo", "--wait", "--timeout=4m")
	s.Expect(scene.Layout{"p": "a b c"})
	assert.NotContains(t, s.Faultline.Logs(), "clustercache")
}
