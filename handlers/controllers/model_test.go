package controllers_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/go-logr/logr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrladmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-faultline/faultline/handlers/admission"
	"github.com/capi-faultline/faultline/handlers/controllers"
	"github.com/capi-faultline/faultline/internal/kube"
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

func edges(cached, live kube.Reader, writer client.Client) (mutate, validate ctrladmission.Handler, controller reconcile.ObjectReconciler[*clusterv1.Cluster]) {
	webhook := func(name string) ctrladmission.Handler {
		return ctrladmission.HandlerFunc(func(ctx context.Context, req ctrladmission.Request) ctrladmission.Response {
			return admission.Webhooks{Cached: cached, Live: live}.Handle(ctx, name, req)
		})
	}
	return webhook(admission.MutateCluster), webhook(admission.ValidateCluster), controllers.NewActor(cached, live, writer)
}

func TestRandomScriptsKeepThePromises(t *testing.T) {
	const shards, enough = 4, 3
	for shard := range uint64(shards) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				play := func(script []string) error { return model.Play(t.Context(), edges, script) }
				for seed, found := *firstSeed+shard, 0; seed < *firstSeed+*seeds && found < enough; seed += shards {
					if script := model.Random(seed); play(script) != nil {
						found++
						script = model.Shrink(script, func(script []string) bool { return play(script) != nil })
						t.Errorf("seed %d comes down to\n\n%s\n\n%v", seed, strings.Join(script, "\n"), play(script))
					}
				}
			})
		})
	}
}
