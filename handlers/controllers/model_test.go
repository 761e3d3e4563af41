package controllers_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/internal/testing/model"
)

var (
	seeds     = flag.Uint64("seeds", 2000, "The number of random scripts that the model plays.")
	firstSeed = flag.Uint64("first-seed", 0, "The seed of the first.")
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	debug.SetGCPercent(800) // the model makes much garbage and keeps little
	os.Exit(m.Run())
}

var matches = sync.OnceValue(func() model.Matcher {
	manifests, err := os.ReadFile("../../deploy/clusterctl/runtime-extension-components.yaml")
	utilruntime.Must(err)
	return model.NewMatcher(manifests)
})

func wiring(p model.Parts) model.Faultline {
	webhook := func(name string) ctrladmission.Handler {
		return ctrladmission.HandlerFunc(func(ctx context.Context, req ctrladmission.Request) ctrladmission.Response {
			return admission.Webhooks{Cached: p.Cached, Live: p.Live, StuckAfter: p.StuckAfter}.Handle(ctx, name, req)
		})
	}
	f := model.Faultline{Matches: matches(), Mutate: webhook(admission.MutateCluster), Validate: webhook(admission.ValidateCluster)}
	f.Controller, f.Workloads = controllers.NewActors(p)
	return f
}

func TestRandomScriptsKeepThePromises(t *testing.T) {
	const shards, enough = 4, 3
	for shard := range uint64(shards) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			// Each play has its own clock, so that it meets a window at the same time when it is played again.
			play := func(script []string) (err error) {
				synctest.Test(t, func(t *testing.T) { err = model.Play(t.Context(), wiring, script) })
				return err
			}
			for seed, found := *firstSeed+shard, 0; seed < *firstSeed+*seeds && found < enough; seed += shards {
				if script := model.Random(seed); play(script) != nil {
					found++
					script = model.Shrink(script, func(script []string) bool { return play(script) != nil })
					t.Errorf("seed %d comes down to\n\n%s\n\n%v", seed, strings.Join(script, "\n"), play(script))
				}
			}
		})
	}
}
