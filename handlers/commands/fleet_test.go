package commands_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/cluster/evacuation"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

// fleet adds Clusters to the world's: one whose writes are refused, one that lacks d, and one that is not faultline's.
func fleet(t *testing.T) *admissiontest.World {
	w := world(t)
	refusing, small, plain := w.Stored.DeepCopy(), fixture.Cluster{Placement: "failureDomains: [{name: a}]"}.Object(), fixture.Cluster{}.Object()
	refusing.Name, small.Name, plain.Name, plain.Spec.Topology.ClassRef.Name = "broken", "small", "plain", "other"
	refusing.Labels = map[string]string{"env": "test"}
	for _, c := range []*clusterv1.Cluster{refusing, small, plain} {
		require.NoError(t, w.Client.Create(t.Context(), c))
	}
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
		if o.GetName() == refusing.Name {
			return errors.New("one\ntwo")
		}
		kube.Warnings{}.HandleWarningHeaderWithContext(ctx, 299, "", "mind the gap")
		return c.Patch(ctx, o, patch, opts...)
	}})
	return w
}

func runFleet(t *testing.T, w *admissiontest.World, e commands.Evacuate) (string, error) {
	var out strings.Builder
	e.StuckAfter = engine.DefaultStuckAfter
	err := e.Run(t.Context(), w.Client, &out)
	return out.String(), err
}

func stored(t *testing.T, w *admissiontest.World) *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{}
	require.NoError(t, w.Client.Get(t.Context(), client.ObjectKeyFromObject(w.Stored), cluster))
	return cluster
}

func TestAFleetGoesOnPastAClusterThatFails(t *testing.T) {
	w := fleet(t)
	out, err := runFleet(t, w, commands.Evacuate{All: true, Domain: "d", Reason: new("fire\x1b[2J")})
	assert.EqualError(t, err, "1 of 4 Clusters failed; running the command again is safe")
	assert.Equal(t, `Warning (default/c): mind the gap
NAMESPACE   NAME     RESULT    DETAIL
default     broken   FAILED    one; two
default     c        changed   d is evacuated, with its workers kept: fire\x1b[2J
default     plain    skipped   it has no ClusterClass with faultline's patch
default     small    skipped   it does not have d
`, out)

	for _, step := range []struct {
		e         commands.Evacuate
		row       string
		evacuated []string
	}{
		{commands.Evacuate{}, `c +unchanged +d is evacuated, with its workers kept: fire`, []string{"d"}},
		{commands.Evacuate{Undo: true, DryRun: true}, `c +would change +0 +0 +0 +d is not evacuated`, []string{"d"}},
		{commands.Evacuate{Undo: true}, `c +changed +d is not evacuated`, nil},
	} {
		step.e.Selector, step.e.Domain = "env!=test", "d"
		out, err := runFleet(t, w, step.e)
		require.NoError(t, err)
		assert.Regexp(t, step.row, out)
		assert.Equal(t, step.evacuated, evacuation.Domains(stored(t, w)))
	}
}

func TestAFleetsDryRunCountsMachinesAndShowsWhatIsStuck(t *testing.T) {
	w := fleet(t)
	for _, step := range []struct {
		e   commands.Evacuate
		row string
	}{
		{commands.Evacuate{Domain: "d"}, `c +would change +1 +2 +0 +d is evacuated`},
		{commands.Evacuate{Domain: "d", Keep: new(false)}, `in all +1 +1 +1\n`},
		{commands.Evacuate{Domain: "c"}, `c +would be STUCK +0 +1 +0 +c still has 1 control-plane Machine, which faultline cannot move`},
	} {
		step.e.Selector, step.e.DryRun = "env!=test", true
		out, err := runFleet(t, w, step.e)
		require.NoError(t, err)
		assert.Regexp(t, step.row, out)
	}
}

func TestAClusterWithMachinesInAnUndeclaredDomainIsNotSkipped(t *testing.T) {
	w := fleet(t)
	require.NoError(t, w.Client.Create(t.Context(), fixture.Machine(metav1.ObjectMeta{Namespace: "default", Name: "m", Labels: map[string]string{clusterv1.ClusterNameLabel: "small"}}, "d")))
	out, err := runFleet(t, w, commands.Evacuate{Selector: "env!=test", Domain: "d"})
	assert.ErrorIs(t, err, commands.ErrStaying)
	assert.Regexp(t, `small +STAYS +d has 1 Machine, which faultline cannot move`, out)
}

func TestEvacuateRefusesWhatCannotBeMeant(t *testing.T) {
	w := fleet(t)
	for want, e := range map[string]commands.Evacuate{
		`none of these Clusters has the failure domain D; did you mean "d"?`:  {All: true, Domain: "D"},
		"or any other; check -n, -A and -l":                                   {Selector: "env=none", Domain: "d"},
		"-l takes a label selector":                                           {Selector: "env in", Domain: "d"},
		"choose the Clusters in one way":                                      {Domain: "d"},
		"leave out --for, --reason, --drain, --keep and --keep-control-plane": {All: true, Domain: "d", Undo: true, Keep: new(true)},
		"leave out --wait":                                                    {All: true, Domain: "d", DryRun: true, Wait: true},
		"--for must not be negative":                                          {All: true, Domain: "d", For: new(-time.Hour)},
		"no controller may be there to end the evacuation":                    {Cluster: client.ObjectKeyFromObject(w.Stored), Domain: "d", For: new(time.Hour)},
	} {
		_, err := runFleet(t, w, e)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, evacuation.Domains(stored(t, w)))
}

func TestATermStaysUntilItIsGivenAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := world(t)
		served := stored(t, w)
		served.Status.Conditions = append(served.Status.Conditions, metav1.Condition{Type: "PlacementSettled"})
		require.NoError(t, w.Client.Update(t.Context(), served))
		assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "d", Keep: new(true), For: new(time.Hour)}), "Note: d is evacuated until 2000-01-01T01:00:00Z, with its workers kept\n")
		assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "d"}), "Nothing changes")
		evacuate(t, w, commands.Evacuate{Domain: "d", For: new(time.Duration(0)), Reason: new("50% down")})
		assert.Contains(t, status(t, w, "table"), "Note: d is evacuated, with its workers kept: 50% down\n")
	})
}

func TestAWaitThatTimesOutSaysWhatFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := fleet(t)
		out, err := runFleet(t, w, commands.Evacuate{Selector: "env!=test", Domain: "d", Keep: new(false), Wait: true, Timeout: time.Minute})
		assert.ErrorContains(t, err, "timed out after 1m0s, while still waiting for:\n  default/c: d still has 1 Machine\n  default/c: the pool p has 1 of 2 available in a\n")
		assert.Equal(t, 1, strings.Count(out, "d still has 1 Machine"))
		assert.Regexp(t, `c +UNFINISHED`, out)

		var text strings.Builder
		err = commands.Status{Namespace: "default", Name: "c", Format: "table", Wait: true, Timeout: time.Minute, StuckAfter: engine.DefaultStuckAfter}.Run(t.Context(), w.Client, &text, &text)
		assert.ErrorContains(t, err, "default/c: the pool p keeps p-d until it has 2 in a available")
	})
}

func TestStatusSaysWhatADomainTakesWithIt(t *testing.T) {
	w := fleet(t)
	var out strings.Builder
	require.NoError(t, commands.Status{Selector: "env!=test", Domain: "d", Format: "table", StuckAfter: engine.DefaultStuckAfter}.Run(t.Context(), w.Client, &out, &out))
	assert.Equal(t, `NAMESPACE   NAME    QUORUM      AVAILABLE MACHINES THAT GO WITH d
default     c       survives    pool p: 1 of 2, md md: ALL 1
default     small   not known   none
A quorum is not known if the control plane is hosted, or faultline cannot tell which domains its Machines are in.
`, out.String())
	assert.ErrorContains(t, commands.Status{Domain: "x", Format: "table", StuckAfter: engine.DefaultStuckAfter}.Run(t.Context(), w.Client, &out, &out), "none of these Clusters has the failure domain x")
}
