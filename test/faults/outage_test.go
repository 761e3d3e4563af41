package faults

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-faultline/faultline/test/internal/live"
	"github.com/capi-faultline/faultline/test/internal/scene"
)

func TestAnOutageHarmsNoMachine(t *testing.T) {
	s := scene.New(t, management)
	s.ApplyClass(s.DevClass(nil))
	user := scene.Cluster{
		Placement: "failureDomains: [{name: a, nodeLabels: {example.com/rack: top-secret}}]",
		Variables: "{name: failureDomain, value: a}",
		Workers:   "{name: md, class: worker, replicas: 1}",
	}
	doomed := user
	doomed.Name = "doomed"
	s.Apply(user.String() + "---\n" + doomed.String())
	before := s.Expect(scene.Layout{cp: "a", "md": "a"})
	s.Of("doomed").Settled()

	require.NoError(t, s.Faultline.Stop(t.Context()))
	t.Cleanup(func() { assert.NoError(t, s.Faultline.Start(context.WithoutCancel(t.Context()))) })

	t.Log("a ClusterClass and a Cluster that do not use faultline are created and edited")
	s.Apply(s.Edit(s.PlainDevClass(), "ClusterClass", func(class *unstructured.Unstructured) { class.SetName("plain") }))
	bystander := scene.Cluster{Name: "bystander", Class: "plain"}
	s.Apply(bystander.String())
	bystander.Workers = "{name: md, class: worker, replicas: 0}"
	s.Apply(bystander.String())
	s.Of("bystander").Rendered()

	t.Log("a Cluster that does is paused, unpaused and deleted, but its placement cannot be edited")
	s.Run("patch", "cluster", "c", "--type=merge", "-p", `{"spec":{"paused":true}}`)
	s.Run("patch", "cluster", "c", "--type=merge", "-p", `{"spec":{"paused":false}}`)
	s.Run("delete", "cluster", "doomed", "--timeout=3m")
	user.Workers = strings.Replace(user.Workers, "replicas: 1", "replicas: 2", 1)
	assert.Contains(t, s.Refused(user.String()), "failed calling webhook")
	// If the ClusterClass is resynced first, it is the discovery of its variables that fails.
	hooksAreGone := regexp.MustCompile(`generate-patches\.faultline|VariablesReady`)
	during := s.Await("Cluster API to find the hooks gone", func(state *live.State) error {
		if err := state.Rendered(); err == nil || !hooksAreGone.MatchString(err.Error()) {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
	s.AssertReplaced(before, during)

	require.NoError(t, s.Faultline.Start(t.Context()))
	s.Apply(user.String())
	s.AssertReplaced(before, s.Expect(scene.Layout{cp: "a", "md": "a a"}))
	assert.NotContains(t, s.Faultline.Logs(), "top-secret")
}
