package commands_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/commands"
	"github.com/capi-faultline/faultline/handlers/internal/admissiontest"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/marks"
	"github.com/capi-faultline/faultline/internal/testing/fixture"
)

func TestEvacuatePrintsWhatMoves(t *testing.T) {
	w := world(t)
	before := status(t, w, "json")
	assert.Equal(t, `Cluster default/c

MACHINES        (no domain)   a        b   c   d (evacuated)
control plane   -             1        1   1   -
pool p          -             1 -> 2   -   -   1 kept
md free         0             -        -   -   -
md md           -             -        -   -   1

Quorum survives the loss of any one domain: yes
Workers survive the loss of any one domain: no
  the loss of one domain can leave the pool p below its minAvailable of 1
Note: d is evacuated, with its workers kept
`+staying+"\nThis was a dry run: nothing has changed.\n", evacuate(t, w, commands.Evacuate{Domain: "d", DryRun: true}))
	givingUp := evacuate(t, w, commands.Evacuate{Domain: "d", Keep: new(false), DryRun: true})
	assert.Contains(t, givingUp, "Warning: this edit deletes 1 Machine of the pool p once new ones are available: 1 in d\n")
	assert.Contains(t, givingUp, "Pods whose volumes are in d cannot follow")
	for _, undo := range []bool{false, true} {
		assert.Equal(t, `DOMAIN: Invalid value: "D": not declared in placement.failureDomains; did you mean "d"? Otherwise use one of: a, b, c, d [UndeclaredDomain]`,
			evacuate(t, w, commands.Evacuate{Domain: "D", Undo: undo}))
	}
	assert.Equal(t, "Nothing changes. Evacuated domains: none\n", evacuate(t, w, commands.Evacuate{Domain: "d", Undo: true}))
	assert.Equal(t, `DOMAIN: Invalid value: "a,b,c,d": the control plane would have no domain left; declare another domain for it first, or evacuate fewer [LastDomain]`,
		evacuate(t, w, commands.Evacuate{Domain: "a,b,c,d"}))
	assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "a,d", DryRun: true}), "Warning: the pool p has no domain but the evacuated a, d, so it stays where it is")
	assert.Equal(t, before, status(t, w, "json"))
}

func TestEvacuateGetsThroughWhileTheClusterKeepsChanging(t *testing.T) {
	w := world(t)
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
		other := &clusterv1.Cluster{}
		require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(o), other))
		other.Labels = map[string]string{"written-over": other.ResourceVersion}
		require.NoError(t, c.Update(ctx, other))
		return c.Patch(ctx, o, patch, opts...)
	}})
	assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "d"}), "Follow it with")
	assert.Contains(t, status(t, w, "table"), "d (evacuated)")
}

func TestAnInterruptedEvacuateFails(t *testing.T) {
	w := world(t)
	w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
		return context.Canceled
	}})
	err := commands.Evacuate{Cluster: client.ObjectKeyFromObject(w.Stored), Domain: "d", StuckAfter: engine.DefaultStuckAfter}.Run(t.Context(), w.Client, io.Discard)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestEvacuateOutlastsARunOfOtherWrites(t *testing.T) {
	for others, want := range map[int]string{10: "Follow it with", 1000: "the annotation was not written"} {
		w := world(t)
		w.Client = interceptor.NewClient(w.Client, interceptor.Funcs{Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, opts ...client.PatchOption) error {
			if others--; others >= 0 {
				return apierrors.NewInvalid(schema.GroupKind{}, o.GetName(), nil)
			}
			return c.Patch(ctx, o, patch, opts...)
		}})
		assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "d"}), want)
	}
}

func TestKeptMachinesAreNotShownAsGoing(t *testing.T) {
	w := world(t)
	assert.Regexp(t, `pool p +- +1 -> 2 +- +- +1 kept\n`, evacuate(t, w, commands.Evacuate{Domain: "d"}))
	assert.Regexp(t, `pool p +- +1/2 +- +- +1/1 kept\n`, status(t, w, "table"))
}

func TestAnUndoWaitsForTheExtraMachines(t *testing.T) {
	w := world(t)
	extra := &clusterv1.Machine{}
	require.NoError(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "c-p-a-0"}, extra))
	extra.Name, extra.ResourceVersion = "extra", ""
	require.NoError(t, w.Client.Create(t.Context(), extra))
	undo := commands.Evacuate{Domain: "d", Undo: true, Wait: true, Timeout: time.Nanosecond}
	assert.Contains(t, evacuate(t, w, undo), "the pool p still has 1 extra Machine in a")
	require.NoError(t, w.Client.Delete(t.Context(), extra))
	assert.Contains(t, evacuate(t, w, undo), "Done.")
}

func TestEvacuateSaysWhyAClusterIsNotReadyForIt(t *testing.T) {
	plain := fixture.Class("Dev", "")
	plain.Spec.Patches = nil
	for want, classes := range map[string][]client.Object{
		"the ClusterClass default/base of the Cluster c does not exist":          nil,
		"the ClusterClass default/base of the Cluster c lacks faultline's patch": {plain},
		"the Cluster declares no domain; list them":                              {fixture.Class("Dev", "")},
	} {
		w := admissiontest.New(t, append(classes, fixture.Cluster{}.Object())...)
		w.Stored = fixture.Cluster{}.Object()
		assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "a"}), want)
	}
}

func TestAWaitIsNotDoneWhileMachinesStayAgainstTheTerms(t *testing.T) {
	for name, test := range map[string]struct {
		e    commands.Evacuate
		want string
	}{
		"a member":      {commands.Evacuate{Domain: "c"}, "not all Machines could leave: c still has 1 control-plane Machine, which faultline cannot move"},
		"a kept member": {commands.Evacuate{Domain: "c", KeepControlPlane: new(true)}, "Done."},
		"a worker":      {commands.Evacuate{Domain: "b", KeepControlPlane: new(true), Keep: new(false)}, "not all Machines could leave: b still has 1 worker, which faultline does not delete"},
		"a kept worker": {commands.Evacuate{Domain: "b", KeepControlPlane: new(true)}, "Done."},
	} {
		w := admissiontest.New(t, fixture.Class("Dev", ""))
		w.Apply(fixture.Cluster{Placement: "rebalanceControlPlane: false, failureDomains: [{name: a}, {name: b}, {name: c}]", Workers: "{name: md, class: worker, replicas: 1, failureDomain: b}"})
		w.Settle(nil)
		w.AddControlPlane("a b c")
		w.Stored.Annotations = map[string]string{marks.Format: "3"}
		require.NoError(t, w.Client.Create(t.Context(), w.Stored.DeepCopy()))
		test.e.Wait, test.e.Timeout = true, time.Nanosecond
		assert.Contains(t, evacuate(t, w, test.e), test.want, name)
	}
}

func TestEvacuateRefusesAClusterThatAnEarlierReleaseServes(t *testing.T) {
	w := world(t)
	earlier := stored(t, w)
	earlier.Annotations = nil
	require.NoError(t, w.Client.Update(t.Context(), earlier))
	assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "d"}), "would delete the workers that this command keeps")
	assert.Empty(t, stored(t, w).Annotations)
}
