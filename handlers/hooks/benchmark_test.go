package hooks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	runtimehooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeserver "sigs.k8s.io/cluster-api/exp/runtime/server"

	"github.com/capi-faultline/faultline/internal/server"
	"github.com/capi-faultline/faultline/internal/testing/hooktest"
	"github.com/capi-faultline/faultline/pkg/api"
)

func BenchmarkGeneratePatches(b *testing.B) {
	decode := func(_ context.Context, _ *runtimehooksv1.GeneratePatchesRequest, resp *runtimehooksv1.GeneratePatchesResponse) {
		resp.Status = runtimehooksv1.ResponseStatusSuccess
	}
	benchmark(b, "generatepatches/", api.GeneratePatchesHandler,
		runtimeserver.ExtensionHandler{Hook: runtimehooksv1.GeneratePatches, HandlerFunc: decode},
		func(req *runtimehooksv1.GeneratePatchesRequest) string { return encode(req) })
}

func BenchmarkValidateTopology(b *testing.B) {
	decode := func(_ context.Context, _ *runtimehooksv1.ValidateTopologyRequest, resp *runtimehooksv1.ValidateTopologyResponse) {
		resp.Status = runtimehooksv1.ResponseStatusSuccess
	}
	benchmark(b, "validatetopology/", api.ValidateTopologyHandler,
		runtimeserver.ExtensionHandler{Hook: runtimehooksv1.ValidateTopology, HandlerFunc: decode},
		func(req *runtimehooksv1.GeneratePatchesRequest) string {
			return encode(hooktest.Validation(caller.Patched(b, req)))
		})
}

// benchmark times calls over one HTTPS connection, from the encoded request to the last byte of the
// answer. The handler that only decodes is what any call costs on Cluster API's server.
func benchmark(b *testing.B, hook, handler string, decode runtimeserver.ExtensionHandler, body func(*runtimehooksv1.GeneratePatchesRequest) string) {
	decode.Name = "decode"
	s := caller.Serve(b, server.Options{}, func(s *runtimeserver.Server) { require.NoError(b, s.AddExtensionHandler(decode)) })
	client := s.Client(b, s.Trust())
	for _, mds := range []int{3, 100, 1000} {
		b.Run(fmt.Sprint("mds=", mds), func(b *testing.B) {
			request := []byte(body(hooktest.Large(mds).Request()))
			call := func(handler string) ([]byte, time.Duration) {
				start := time.Now()
				reply, err := client.Call(hooktest.HooksPath+hook+handler, bytes.NewReader(request))
				require.NoError(b, err)
				require.Equal(b, http.StatusOK, reply.Code)
				return reply.Body, time.Since(start)
			}
			// A refusal would be quick for the wrong reason.
			var answer runtimehooksv1.CommonResponse
			first, _ := call(handler)
			require.NoError(b, json.Unmarshal(first, &answer))
			require.Equal(b, runtimehooksv1.ResponseStatusSuccess, answer.Status, answer.Message)
			// The two take turns, so that a busy machine slows both. A turn is long enough for each to collect its own garbage.
			const turn = 10
			mean := func(handler string) (sum time.Duration) {
				for range turn {
					_, took := call(handler)
					sum += took
				}
				return sum / turn
			}
			var ours, bare time.Duration
			for b.Loop() {
				ours, bare = ours+mean(handler), bare+mean(decode.Name)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/call")
			b.ReportMetric(bare.Seconds()*1000/float64(b.N), "ms/decode")
			b.ReportMetric(float64(ours)/float64(bare), "x-decode")
		})
	}
}
