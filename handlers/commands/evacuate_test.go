package commands_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/capi-faultline/faultline/handlers/commands"
)

func TestEvacuatePrintsWhatMoves(t *testing.T) {
	w := world(t)
	before := status(t, w, "json")
	assert.Equal(t, `Cluster default/c

MACHINES        (no domain)   a        b   c   d (evacuated)
control plane   -             1        1   1   -
pool p          -             1 -> 2   -   -   1 -> 0
md free         0             -        -   -   -
md md           -             -        -   -   1

Quorum survives the loss of any one domain: yes
`+staying+"\nThis was a dry run: nothing has changed.\n", evacuate(t, w, commands.Evacuate{Domain: "d", DryRun: true}))
	assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "D", Undo: true}), `did you mean "d"?`)
	assert.Equal(t, "Nothing changes. Evacuated domains: none\n", evacuate(t, w, commands.Evacuate{Domain: "d", Undo: true}))
	assert.Contains(t, evacuate(t, w, commands.Evacuate{Domain: "a,b,c,d"}), "[LastDomain]")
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
	err := commands.Evacuate{Cluster: client.ObjectKeyFromObject(w.Stored), Domain: "d"}.Run(t.Context(), w.Client, io.Discard)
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
