package hooks_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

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
// answer. The handler that only decodes is the floor for any extension on Cluster API's server.
func benchmark(b *testing.B, hook, handler string, decode runtimeserver.ExtensionHandler, body func(*runtimehooksv1.GeneratePatchesRequest) string) {
	decode.Name = "decode"
	s := caller.Serve(b, server.Options{}, func(s *runtimeserver.Server) { require.NoError(b, s.AddExtensionHandler(decode)) })
	client := s.Client(b, s.Trust())
	for _, mds := range []int{3, 100, 1000} {
		b.Run(fmt.Sprint("mds=", mds), func(b *testing.B) {
			request := []byte(body(hooktest.Large(mds).Request()))
			for _, target := range []struct{ name, handler string }{{"faultline", handler}, {"decode", decode.Name}} {
				b.Run("handler="+target.name, func(b *testing.B) {
					call := func() []byte {
						reply, err := client.Call(hooktest.HooksPath+hook+target.handler, bytes.NewReader(request))
						require.NoError(b, err)
						require.Equal(b, http.StatusOK, reply.Code)
						return reply.Body
					}
					// A refusal would be quick for the wrong reason.
					var answer runtimehooksv1.CommonResponse
					require.NoError(b, json.Unmarshal(call(), &answer))
					require.Equal(b, runtimehooksv1.ResponseStatusSuccess, answer.Status, answer.Message)
					b.SetBytes(int64(len(request)))
					for b.Loop() {
						call()
					}
				})
			}
		})
	}
}
