package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestReplaceAsksForOneMachineAndSaysWhatFollows(t *testing.T) {
	w := world(t)
	replace := func(name string, r commands.Replace) (string, error) {
		var out strings.Builder
		r.Machine, r.StuckAfter = client.ObjectKey{Namespace: "default", Name: name}, engine.DefaultStuckAfter
		err := r.Run(t.Context(), w.Client, &out)
		return out.String(), err
	}
	requested := func() bool {
		m := &clusterv1.Machine{}
		require.NoError(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "c-p-a-0"}, m))
		return m.Annotations[marks.Replace] != ""
	}

	out, err := replace("c-p-a-0", commands.Replace{DryRun: true})
	require.NoError(t, err)
	assert.Contains(t, out, "The pool p gets a new Machine in a. Once that is available, c-p-a-0 is deleted, with the data on it.\nThe new Machine has the pool's present template")
	assert.False(t, requested())

	out, err = replace("c-p-a-0", commands.Replace{Wait: true, Timeout: time.Millisecond})
	require.ErrorContains(t, err, "timed out after 1ms, while still waiting for:\n  the Machine c-p-a-0 is still there")
	assert.Contains(t, out, "run: kubectl -n default annotate machine c-p-a-0 capi-faultline.github.io/replace-\n")
	assert.True(t, requested(), "the replacement outlasts the command")

	for name, want := range map[string]string{"c-md-0": "the Machine c-md-0 belongs to no pool and to no control plane", "typo": `"typo" not found; list the Machines with`} {
		_, err = replace(name, commands.Replace{})
		assert.ErrorContains(t, err, want)
	}
}

func TestReplaceSaysWhereANewMemberLandsOrWhyThereIsNone(t *testing.T) {
	replace := func(rebalances bool) (string, error) {
		w := admissiontest.New(t, fixture.Class("Dev", ""))
		w.Apply(fixture.Cluster{Placement: fmt.Sprintf("rebalanceControlPlane: %t, failureDomains: [{name: a}, {name: b}, {name: c}]", rebalances)})
		w.AddControlPlane("a b c")
		require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
		var out strings.Builder
		r := commands.Replace{Machine: client.ObjectKey{Namespace: "default", Name: "cp-0"}, StuckAfter: engine.DefaultStuckAfter}
		err := r.Run(t.Context(), w.Client, &out)
		return out.String(), err
	}

	out, err := replace(true)
	require.NoError(t, err)
	first, _, _ := strings.Cut(out, "\n")
	assert.Equal(t, "The control plane gets a new Machine in a. Once that is available, cp-0 is deleted.", first)

	_, err = replace(false)
	require.EqualError(t, err, "faultline cannot replace this control plane's Machines, since rebalanceControlPlane is false")
}
