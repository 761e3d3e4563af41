package controllers_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/internal/engine"
	"github.com/capi-faultline/faultline/internal/engine/health"
	"github.com/capi-faultline/faultline/internal/kube"
	"github.com/capi-faultline/faultline/internal/review"
	"github.com/capi-faultline/faultline/internal/status"
	"github.com/capi-faultline/faultline/internal/testing/model"
)

// trimmedReader gives what the cache would make of each object.
type trimmedReader struct{ client.Reader }

func trim(o runtime.Object) error {
	_, err := kube.CacheOptions("").DefaultTransform(o)
	return err
}

func (r trimmedReader) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	return errors.Join(r.Reader.List(ctx, into, options...), meta.EachListItem(into, trim))
}

// decisions are all that the controller acts on, and all that the user is shown.
type decisions struct {
	Pending  bool
	Actions  []engine.Action
	Waits    []engine.Wait
	Holds    health.Holds
	NextLook time.Duration
	Table    status.Status
}

func decide(t *testing.T, reader kube.Reader, object *clusterv1.Cluster) (d decisions) {
	s, err := review.TakeSurvey(t.Context(), reader, object, object, engine.DefaultStuckAfter)
	require.NoError(t, err)
	if s.State == nil {
		return d
	}
	return decisions{s.Pending, s.DueActions(), s.Waits(), s.Holds, s.NextLook(), status.Of(s)}
}

func TestTrimmedCachesGiveTheSameDecisionsAsWholeObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var actions, holds int
		for seed := range uint64(100) {
			w := model.New(t.Context(), wiring)
			for _, line := range model.Random(seed) {
				if w.Do(line); w.Stored() == nil {
					continue
				}
				trimmed := w.Stored().DeepCopy()
				require.NoError(t, trim(trimmed))
				whole := decide(t, w.Reader(), w.Stored())
				require.Equal(t, whole, decide(t, kube.Direct(trimmedReader{w.Reader()}), trimmed), "seed %d, after %s", seed, line)
				actions, holds = actions+len(whole.Actions), holds+len(whole.Holds)
			}
		}
		assert.Positive(t, min(actions, holds), "the scripts reach states in which there is something to decide")
	})
}

// countingReader counts the lists that reach the API server.
type countingReader struct {
	client.Reader
	lists *int
}

func (r countingReader) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	*r.lists++
	return r.Reader.List(ctx, into, options...)
}

func TestASoakingClusterIsLeftAloneUntilTheSoakEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := model.New(t.Context(), wiring)
		follow(t, w, `
			ssa pool p 3; gate soak=3600
			settle
			image second
			settle
			rolled: a`)
		_, rest, _ := strings.Cut(w.Status(), "a soaks until ")
		until, err := time.Parse(time.RFC3339, rest[:len("2000-01-01T00:00:00Z")])
		require.NoError(t, err)

		var lists int
		controller, _ := controllers.NewActors(model.Parts{Cached: w.Reader(), Live: kube.Direct(countingReader{w.Reader(), &lists}), StuckAfter: engine.DefaultStuckAfter})
		result, err := controller.Reconcile(t.Context(), w.Stored())
		require.NoError(t, err)
		assert.Equal(t, time.Until(until), result.RequeueAfter)
		assert.Zero(t, lists)
	})
}
